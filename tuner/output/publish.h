/* Puts results into a table's file, and loses nothing that was there. */
#pragma once

#include "db/database.h"
#include "table/table.h"

struct publication {
    struct database *database;
    const struct table_cluster *cluster;
    const char *path;     /* from destination_find */
    int64_t run;          /* whose results change an existing table; 0 for all. A new table gets all. */
    size_t memory_bytes;  /* the new cap, or 0 to keep the table's */
    const char *fabric;   /* the text of the fabric file that the results were measured with, or NULL */
    bool is_fabric_given; /* so it also replaces a `topology` that was set by hand */
    bool replaces_edits;
    const char *parent_path; /* a table of the same folder that a new one starts as a copy of, or NULL */
};

/* Checks what would stop publish_table from saving a fabric, so that a run can fail before it measures. */
bool publish_check_fabric(const char *table_path, struct error *error);

/* Updates or creates the table, with its fabric and its history. `*report`, which the caller frees, says what
 * has changed, for stdout. Fails if a new table would be empty. A failure leaves the table as it was. */
bool publish_table(const struct publication *publication, char **report, struct error *error);
