/* Runs a generator's steps over MPI as they are emitted. It allocates nothing once its buffers have grown to
 * size. */
#pragma once

#include "engine/locality.h"

/* Returns NULL when out of memory. */
struct executor *executor_create(void);

/* Frees it; `executor` may be NULL. */
void executor_destroy(struct executor *executor);

/* Runs a method that has `generate`. Returns an MPI error code. */
int executor_run(struct executor *executor, struct locality *locality, const struct method *method,
                 const struct call *call);

/* After a call: keeps the scratch for the next one if the cap allows, and frees it if not. */
void executor_settle(struct executor *executor, size_t memory_cap_bytes);
