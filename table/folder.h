/* A folder of tables, and which of them a job takes. */
#pragma once

#include "table/table.h"

#include <time.h>

struct folder_table {
    char *path;
    struct table_cluster cluster;
    bool is_known;      /* false for a broken table whose `cluster` cannot be read */
    struct error fault; /* why it does not load; empty if it does */
    struct timespec modified;
};

struct folder {
    struct folder_table *tables; /* in order of file name */
    size_t count;
};

/* Lists the .yaml and .yml files that are tables, or were meant to be. A `path` that is no folder gives a
 * list of that one file. After a failure there is nothing to free. */
bool folder_read(const char *path, struct folder *folder, struct error *error);
void folder_free(struct folder *folder);

/* Returns the best table for `here`, or NULL if none matches. It may be a broken one: a mistake must not hand
 * the job to another partition's table. If `here` has a name, only tables with that name or none count.
 * `doubt` is made empty, or says why another table may have been meant. */
const struct folder_table *folder_choose(const struct folder *folder, const struct table_cluster *here,
                                         struct error *doubt);

/* `path` is a table, or a folder from which the one for `here` is taken. Returns that file's path, which the
 * caller frees, and leaves `error` empty or with a warning. Returns NULL on failure. */
char *folder_find_table(const char *path, const struct table_cluster *here, struct error *error);
