/* Finds the table that a cluster's results belong in, and refuses any other file. */
#pragma once

#include "table/table.h"

struct destination {
    char *path;
    bool exists; /* whether the file holds a table already */
    char
        *parent_path; /* if not: a more general table of the folder that serves the cluster so far, or NULL */
    char *rival_path; /* or else another cluster's that does, or NULL */
    struct table table; /* the one at `path` or `parent_path`, or empty */
};

/* Whether `output` stands for a folder of tables: it is a folder, or ends in a slash. */
bool destination_is_folder(const char *output);

/* `output` is a file, or a folder in which the cluster's table is found or given a name. Changes no file.
 * Unless `is_name_given`, the cluster takes the name of the table that jobs here would take as their own. The
 * caller frees the destination, even after a failure. */
bool destination_find(const char *output, struct table_cluster *cluster, bool is_name_given,
                      struct destination *destination, struct error *error);
void destination_free(struct destination *destination);

/* Reads the table at `path`, which must be for `cluster`, or missing or empty. The caller frees `*text` and
 * the table, even after a failure. */
bool destination_read(const char *path, const struct table_cluster *cluster, char **text, struct table *table,
                      struct error *error);
