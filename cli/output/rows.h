/* A query's rows as text. */
#pragma once

#include "db/database.h"

#include <stdio.h>

enum output_form {
    OUTPUT_ROUNDED, /* aligned, with units */
    OUTPUT_ALIGNED,
    OUTPUT_CSV,
    OUTPUT_JSON,
};

/* Runs `query` to its end, and counts the rows. */
bool output_rows(FILE *stream, struct database *database, sqlite3_stmt *query, enum output_form form,
                 size_t *rows, struct error *error);
