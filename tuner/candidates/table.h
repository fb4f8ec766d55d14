/* A family whose only candidate beside native is a whole table, for timing what a job that loads it would
 * run. */
#pragma once

#include "job/shape.h"
#include "tuner/measure/sampler.h"

enum { TABLE_CANDIDATE = 1 }; /* FIT_NEVER at sizes whose rule cannot run */

/* Reads a table and its fabric on rank 0, and broadcasts both. Collective. `*fabric` is NULL if the table has
 * none. The caller frees both, even after a failure. */
bool table_family_load(const struct job_shape *job, const char *path, struct table *table,
                       struct fabric **fabric, struct error *error);

size_t table_family_list(void *state, enum collective collective, struct candidate *candidates);

/* Runs the sample group's `table` on host buffers. */
extern const struct family table_family, spread_table_family, sparse_table_family;
