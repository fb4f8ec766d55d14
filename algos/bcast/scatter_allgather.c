/* Scatter and allgather broadcast. The root deals one block to each rank, and a ring then passes the
 * blocks round.
 * Wins for long vectors where small chunks are dear.
 * Costs 2 (P - 1) rounds, and the root sends the vector twice. */
#include "algos/patterns/phases.h"
#include "algos/patterns/ring.h"

static void generate(struct schedule *schedule, const struct problem *problem)
{
    const struct buffer blocks = buffer_split(problem->output.whole, problem->element_bytes, problem->ranks);
    struct problem phase = *problem;
    phase.input = blocks;
    phase.output.whole = buffer_block(&blocks, problem->rank);
    schedule_phase(schedule, scatter_linear_generate, &phase);
    phase.output = blocks;
    ring_circulate(schedule, &phase, problem->root);
}

static struct cost cost(const struct scale *scale)
{
    const struct scale blocks = ring_scale_of_blocks(scale);
    return cost_then(gather_linear_cost(&blocks), ring_circulate_cost(&blocks));
}

const struct algorithm bcast_scatter_allgather = {
    .collective = COLLECTIVE_BCAST,
    .name = "scatter_allgather",
    .parameters = {CHUNK(256 * KIB, 4 * KIB, 256 * KIB), WINDOW(4, 4)},
    .race_from_bytes = 32 * KIB,
    .generate = generate,
    .cost = cost,
};
