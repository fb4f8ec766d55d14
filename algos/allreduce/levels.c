/* Allreduce that follows the node's hierarchy. Vectors are combined within each cache before they leave it.
 *
 * levels: whole vectors go up the levels to every rank. Wins for a few elements on many ranks.
 * levels_inline, levels_chunked: a reduce-scatter up the levels, and an allgather down them to every rank. A
 * rank reads about twice the vector, nearly all of it from its own cache. */
#include "algos/levels/share.h"
#include "algos/levels/slices.h"

static void run_short(struct shm *shm, const struct call *call, const struct parameters *parameters)
{
    share_reduce(shm, levels_hierarchy(shm, call, parameters), call, LEVELS_ALL);
}

static void run_inline(struct shm *shm, const struct call *call, const struct parameters *parameters)
{
    slices_reduce(shm, call, parameters, false, LEVELS_ALL);
}

static void run_chunked(struct shm *shm, const struct call *call, const struct parameters *parameters)
{
    slices_reduce(shm, call, parameters, true, LEVELS_ALL);
}

#define ALLREDUCE COLLECTIVE_ALLREDUCE, .traits = TRAIT_IN_PLACE

const struct algorithm allreduce_shm_levels = {ALLREDUCE, LEVELS_SHORT_ENTRY, .run = run_short};
const struct algorithm allreduce_shm_levels_inline = {ALLREDUCE, LEVELS_INLINE_ENTRY(128, 16 << 10),
                                                      .run = run_inline};
const struct algorithm allreduce_shm_levels_chunked = {ALLREDUCE, LEVELS_CHUNKED_ENTRY(1 << 10),
                                                       .run = run_chunked};
