/* Chunked ring allreduce. Each block of the vector goes round a ring once to be reduced, and once more to
 * be shared.
 * Wins for long vectors, above all across thin uplinks.
 * Costs 2 (P - 1) rounds that move the vector twice in all. */
#include "algos/patterns/ring.h"

const struct algorithm allreduce_ring = {
    .collective = COLLECTIVE_ALLREDUCE,
    .name = "ring",
    .parameters = {PIPELINE},
    .traits = TRAIT_IN_PLACE,
    .race_from_bytes = 16 * KIB,
    .generate = ring_allreduce,
    .cost = ring_allreduce_cost,
};
