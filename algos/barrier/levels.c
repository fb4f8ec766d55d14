/* Barrier that follows the node's hierarchy: the ranks of a cache meet first, and then share the work of
 * hearing from the other caches. Wins on many ranks. Costs one or two line transfers in sequence per level.
 */
#include "algos/levels/share.h"

static void run(struct shm *shm, const struct call *call, const struct parameters *parameters)
{
    share_barrier(shm, levels_hierarchy(shm, call, parameters));
}

const struct algorithm barrier_shm_levels = {COLLECTIVE_BARRIER, LEVELS_ENTRY("shm_levels"),
                                             .traits = TRAIT_IN_PLACE, .run = run};
