/* Memory that the ranks of a node share. It is an anonymous file that the node's first rank makes and the
 * others open through /proc. It has no name to leave behind, only the same user can reach it, and it does not
 * depend on the size of /dev/shm. */
#pragma once

#include "mpi/api.h"

#include <stddef.h>

/* Collective over `node`. The most that all its ranks can map, under their resource limits. */
size_t node_memory_limit_bytes(MPI_Comm node);

/* Collective over `node`. Returns zeroed memory, for munmap, or NULL on the ranks that get none. */
char *node_memory_map(MPI_Comm node, size_t bytes);

/* Collective over `all`. Gives each node one copy of rank 0's `data`, and returns it, for munmap. A rank that
 * cannot share memory gets its own. Returns NULL on all ranks if any is out of memory. */
char *node_memory_broadcast(MPI_Comm all, const char *data, size_t bytes);
