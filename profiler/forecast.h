/* The profiler's report: where the time went, and what a table would win back. */
#pragma once

#include "profiler/cells.h"

struct forecast_input {
    const char *program;
    int ranks, nodes;
    double rank_seconds;      /* from MPI_Init to MPI_Finalize, summed over the ranks */
    const struct cell *cells; /* in order of name */
    size_t count;
    const struct table *table; /* NULL for no forecast */
    const char *table_path;
};

void forecast_print(const struct forecast_input *input, FILE *stream);
