/* Prints a query's rows as a table, CSV or JSON. */
#pragma once

#include "db/database.h"

#include <stdio.h>

enum output_form {
    OUTPUT_ROUNDED, /* aligned, with units */
    OUTPUT_ALIGNED,
    OUTPUT_CSV,
    OUTPUT_JSON,
};

/* Prints all rows of `query`, and stores their number in `rows`. */
bool output_rows(FILE *stream, struct database *database, sqlite3_stmt *query, enum output_form form,
                 size_t *rows, struct error *error);
