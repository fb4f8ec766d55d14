/* The one way to report an error. A function that can fail returns false (or NULL) and fills the caller's
 * struct error; whoever can act on it prints it, once. A message names the place (file and line, or rank
 * and host), the cause, and what to do. It has no "tutti:" prefix and no final newline. */
#pragma once

#include <stdbool.h>

struct error {
    char message[1024];
};

/* Always false, so that `return error_set(error, ...)` fails a function. */
#define error_set(error, ...) (error_format(error, __VA_ARGS__), false)

/* Puts "PLACE: " before the message already there. Always false. */
#define error_prefix(error, ...) (error_format_prefix(error, __VA_ARGS__), false)

__attribute__((format(printf, 2, 3))) void error_format(struct error *error, const char *format, ...);
__attribute__((format(printf, 2, 3))) void error_format_prefix(struct error *error, const char *format, ...);

/* Writes "tutti: MESSAGE" to stderr as one line, in one write, so that ranks' lines do not interleave. */
__attribute__((format(printf, 1, 2))) void error_print(const char *format, ...);
