/* A query's rows on stdout. */
#pragma once

#include "db/database.h"

enum output_form {
    OUTPUT_ROUNDED, /* aligned, with units */
    OUTPUT_ALIGNED,
    OUTPUT_CSV,
    OUTPUT_JSON,
};

/* Runs `query` to its end, and counts the rows. Prints nothing if it fails before the first. */
bool output_rows(struct database *database, sqlite3_stmt *query, enum output_form form, size_t *rows,
                 struct error *error);
