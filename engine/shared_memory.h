/* Maps the segments that a group's ranks share on each node. */
#pragma once

#include "algos/shm/shm.h"
#include "engine/group.h"

/* Collective over the whole group, even for ranks that are not `willing`. Returns NULL on all ranks if any
 * fails. */
struct shm *shared_memory_create(struct group *group, size_t memory_cap_bytes, bool willing);

/* Unmaps and frees. Not collective; `shm` may be NULL. */
void shared_memory_destroy(struct shm *shm);
