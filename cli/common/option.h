/* Parsers for option values that several commands share. `name` is the option, such as "--budget". An invalid
 * value exits with EXIT_MISUSE. */
#pragma once

#include <argp.h>

/* Parses a whole number from `least` to `most`. */
int option_count(struct argp_state *state, const char *name, const char *text, int least, int most);

/* Parses a duration above zero. */
double option_seconds(struct argp_state *state, const char *name, const char *text);

/* Sets `*path`, which starts as NULL. Giving the option twice is an error, so that a second file cannot
 * silently replace the first. */
void option_one_file(struct argp_state *state, const char *name, const char *text, const char **path);
