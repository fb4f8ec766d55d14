/* Reads and writes whole files. Error messages start with the path. */
#pragma once

#include "base/error.h"

#include <stdio.h>

/* Reads a file or pipe of at most `limit_bytes`. `*text` is NUL-terminated, and the caller frees it. Outputs
 * are written only on success. */
bool file_read(const char *path, size_t limit_bytes, char **text, size_t *length, struct error *error);

/* A callback that writes a file's contents. It need not check its writes, since its caller checks the
 * stream. */
typedef bool file_writer(FILE *stream, const void *context, struct error *error);

/* Replaces a file atomically: readers see the old contents or the new, and a failure leaves the old. Keeps
 * the file's permissions and group, and follows a symbolic link. A device or pipe, such as /dev/stdout, is
 * written directly. Refuses to replace an SQLite database. */
bool file_replace(const char *path, file_writer *writer, const void *context, struct error *error);

/* Checks that file_replace could write `path` now, so that a command can fail before long work. */
bool file_can_replace(const char *path, struct error *error);

/* Like file_replace, for contents that are at hand. */
bool file_replace_text(const char *path, const char *text, size_t length, struct error *error);

/* Fails if `path` is a file with contents that lack `mark` in their first kilobytes, so that an output never
 * takes the place of an unrelated file. `kind` completes "is not ", as in "a report". */
bool file_check_kind(const char *path, const char *mark, const char *kind, struct error *error);

/* Whether `path` is a regular file with something in it, a folder, or a device or pipe. */
bool file_has_contents(const char *path);
bool file_is_folder(const char *path);
bool file_is_special(const char *path);

/* Creates `folder` and its parents. Returns its absolute path, which the caller frees, or NULL on failure. */
char *file_make_folder(const char *folder, struct error *error);

/* Buffers the writer's output and then prints it on stdout, so that a slow reader such as a pager cannot
 * block the writer while it holds locks. */
bool file_print(file_writer *writer, const void *context, struct error *error);

/* Resolves `name` relative to the folder that contains `path`. An absolute `name` is copied unchanged. The
 * caller frees the result, which is NULL when out of memory. */
char *file_beside(const char *path, const char *name);

/* Whether both paths name the same existing file. */
bool file_same(const char *a, const char *b);

/* Whether RLIMIT_FSIZE allows a file of this size. Growing a file past the limit, even one in memory, raises
 * SIGXFSZ, which kills the program. */
bool file_size_allowed(size_t bytes);
