/* Runs a generator's steps over MPI as they are emitted. Once warm it allocates nothing. */
#pragma once

#include "engine/team.h"

/* NULL when out of memory. */
struct executor *executor_create(void);

/* Accepts NULL. */
void executor_destroy(struct executor *executor);

/* Runs a method that has `generate`, on an equipped team. Returns an MPI error code. */
int executor_run(struct team *team, const struct method *method, const struct call *call);

/* The most scratch that any rank takes for a call of this size, or with blocks of this size, when every node
 * is full. Not for the call path: it runs the generator for several ranks. */
size_t executor_scratch_bytes(const struct method *method, struct shape shape, size_t bytes);
