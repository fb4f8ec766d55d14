/* Whole files in and out. Errors start with the path. */
#pragma once

#include "base/error.h"

#include <stdio.h>

/* Reads a file or pipe of at most `limit_bytes`. `text` gets a zero byte after its `length`, and the caller
 * frees it. Outputs are written only on success. */
bool file_read(const char *path, size_t limit_bytes, char **text, size_t *length, struct error *error);

/* Fills a stream. It need not check its writes: file_replace does. */
typedef bool file_writer(FILE *stream, const void *context, struct error *error);

/* Readers see the old contents or the new, never a part, and a failure leaves the old. Keeps the file's
 * permissions and follows a symbolic link. A device or pipe, such as /dev/stdout, is written directly. An
 * SQLite database is never replaced. */
bool file_replace(const char *path, file_writer *writer, const void *context, struct error *error);

/* Whether file_replace could start now. For failing before long work rather than after it. */
bool file_can_replace(const char *path, struct error *error);

/* Prints on stdout only once the writer has finished, so that a pager cannot keep it, and its locks, waiting.
 */
bool file_print(file_writer *writer, const void *context, struct error *error);

/* `name` itself if it is absolute, else `name` in the folder that holds `path`. The caller frees the result,
 * which is NULL when out of memory. */
char *file_beside(const char *path, const char *name);

/* Whether both paths lead to one existing file. For refusing to write an output over an input. */
bool file_same(const char *a, const char *b);

/* Growing any file, one in memory too, past the process's limit raises SIGXFSZ, which kills the program. */
bool file_size_allowed(size_t bytes);
