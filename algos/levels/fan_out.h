/* Short data from the root to all members, in one hand-over. Both follow the root's size (see round_follow).
 */
#pragma once

#include "algos/levels/levels.h"

/* The root writes a copy for each cache, so that no line has to serve many caches in turn. */
void fan_out_bcast(struct shm *shm, const struct hierarchy *hierarchy, const struct call *call);

/* The root packs the blocks in the order of the caches, so that it writes few lines and each goes to one
 * cache. */
void fan_out_scatter(struct shm *shm, const struct hierarchy *hierarchy, const struct call *call);
