/* Reduce that follows the node's hierarchy. Vectors are combined within each cache before they leave it.
 *
 * levels: whole vectors go up the levels to the root. Wins for a few elements on many ranks.
 * levels_inline, levels_chunked: a reduce-scatter up the levels, and an allgather down them to the root. A
 * rank reads about twice the vector, nearly all of it from its own cache. */
#include "algos/levels/share.h"
#include "algos/levels/slices.h"

static void run_short(struct shm *shm, const struct call *call, const struct parameters *parameters)
{
    share_reduce(shm, levels_hierarchy(shm, call, parameters), call, call->root);
}

static void run_inline(struct shm *shm, const struct call *call, const struct parameters *parameters)
{
    slices_reduce(shm, call, parameters, false, call->root);
}

static void run_chunked(struct shm *shm, const struct call *call, const struct parameters *parameters)
{
    slices_reduce(shm, call, parameters, true, call->root);
}

#define REDUCE COLLECTIVE_REDUCE, .traits = TRAIT_IN_PLACE

const struct algorithm reduce_shm_levels = {REDUCE, LEVELS_SHORT_ENTRY, .run = run_short};
const struct algorithm reduce_shm_levels_inline = {REDUCE, LEVELS_INLINE_ENTRY(128, 16 << 10),
                                                   .run = run_inline};
const struct algorithm reduce_shm_levels_chunked = {REDUCE, LEVELS_CHUNKED_ENTRY(1 << 10),
                                                    .run = run_chunked};
