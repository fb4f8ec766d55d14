/* Ring reduce-scatter, for equal or varying blocks. Each block goes once round a ring, collecting every
 * rank's contribution, and ends at its owner.
 * Wins for long blocks, above all across thin uplinks.
 * Costs P - 1 rounds of one block, and two windows of chunks in scratch. */
#include "algos/patterns/ring.h"

const struct algorithm reduce_scatter_block_ring = {
    .collective = COLLECTIVE_REDUCE_SCATTER_BLOCK,
    .name = "ring",
    .parameters = {PIPELINE},
    .traits = TRAIT_IN_PLACE,
    .race_from_bytes = KIB,
    .generate = ring_reduce_scatter,
    .cost = ring_reduce_scatter_cost,
};

const struct algorithm reduce_scatter_ring = {
    .collective = COLLECTIVE_REDUCE_SCATTER,
    .name = "ring",
    .parameters = {PIPELINE},
    .race_from_bytes = KIB,
    .generate = ring_reduce_scatter,
    .cost = ring_reduce_scatter_cost,
};
