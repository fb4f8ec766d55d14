/* Ring allgather and allgatherv. Every rank keeps passing on the block that it has just received.
 * Wins for long blocks, above all across thin uplinks: each block crosses each once.
 * Costs P - 1 rounds of one block. */
#include "algos/patterns/ring.h"

static void generate(struct schedule *schedule, const struct problem *problem)
{
    schedule_copy(schedule, buffer_block(&problem->output, problem->rank), problem->input.whole);
    ring_circulate(schedule, problem, RING_NOBODY);
}

const struct algorithm allgather_ring = {
    .collective = COLLECTIVE_ALLGATHER,
    .name = "ring",
    .parameters = {PIPELINE},
    .race_from_bytes = KIB,
    .generate = generate,
    .cost = ring_circulate_cost,
};

const struct algorithm allgatherv_ring = {
    .collective = COLLECTIVE_ALLGATHERV,
    .name = "ring",
    .parameters = {PIPELINE},
    .race_from_bytes = KIB,
    .generate = generate,
    .cost = ring_circulate_cost,
};
