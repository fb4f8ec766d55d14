/* Short collectives up the hierarchy. Each group has one value, in cache lines, and a step makes a group's
 * value from those of its children. Where the children lie in other caches, the members of a lowest group
 * each fetch a few and pass them round, so that no member waits for many distant lines in turn. Costs one or
 * two hand-overs per level. */
#pragma once

#include "algos/levels/levels.h"

void share_barrier(struct shm *shm, const struct hierarchy *hierarchy);

/* `root` may be LEVELS_ALL. Input may be output. */
void share_reduce(struct shm *shm, const struct hierarchy *hierarchy, const struct call *call, int root);

/* Blocks may vary, up to `longest_bytes`, if `root` is LEVELS_ALL. Otherwise the root follows (see
 * round_follow). */
void share_gather(struct shm *shm, const struct hierarchy *hierarchy, const struct call *call, int root,
                  size_t longest_bytes);
