/* Maps the arena that a job's ranks share on each node. */
#pragma once

#include "algos/shm/arena.h"
#include "mpi/api.h"

/* Collective over `all`, of which `node` is this rank's part. Returns NULL on all ranks if any fails. The
 * caller fills in the hooks and the patience. */
struct arena *shared_memory_create(MPI_Comm all, MPI_Comm node, size_t cap_bytes, bool threaded);

/* Unmaps and frees, once all of this rank's channels are closed. Not collective; `arena` may be NULL. */
void shared_memory_destroy(struct arena *arena);
