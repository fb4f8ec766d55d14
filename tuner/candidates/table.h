/* A whole table as the one challenger to native, for timing what a job that loaded it would run. */
#pragma once

#include "job/shape.h"
#include "tuner/measure/sampler.h"

enum { TABLE_CANDIDATE = 1 }; /* FIT_NEVER at sizes whose rule cannot run */

/* Collective. Rank 0 reads the table and its fabric; every rank gets
 * both. `fabric` may become NULL. The caller frees them, also after a failure. */
bool table_family_load(const struct job_shape *job, const char *path, struct table *table,
                       struct fabric **fabric, struct error *error);

size_t table_family_list(void *state, enum collective collective, struct candidate *candidates);

/* Runs the arena's `table` on host buffers. */
extern const struct family table_family;
