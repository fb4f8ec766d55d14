/* Reduce-scatter and gather. A ring leaves each rank with one finished block, which it sends to the root.
 * Wins for long vectors when the arithmetic counts: all ranks share it evenly.
 * Costs 2 (P - 1) rounds, and the root receives the vector twice. */
#include "algos/patterns/phases.h"
#include "algos/patterns/ring.h"

static void generate(struct schedule *schedule, const struct problem *problem)
{
    const struct buffer result = buffer_split(problem->output.whole, problem->element_bytes, problem->ranks);
    struct span own = buffer_block(&result, problem->rank);
    if (problem->rank != problem->root)
        own = schedule_scratch(schedule, own.bytes);

    struct problem phase = *problem;
    phase.input = buffer_split(problem->input.whole, problem->element_bytes, problem->ranks);
    phase.output.whole = own;
    schedule_phase(schedule, ring_reduce_scatter, &phase);
    phase.input.whole = own;
    phase.output = result;
    schedule_phase(schedule, gather_linear_generate, &phase);
}

static struct cost cost(const struct scale *scale)
{
    const struct scale blocks = ring_scale_of_blocks(scale);
    struct cost cost = cost_then(ring_reduce_scatter_cost(&blocks), gather_linear_cost(&blocks));
    cost.scratch_bytes += blocks.bytes;
    return cost;
}

const struct algorithm reduce_reduce_scatter_gather = {
    .collective = COLLECTIVE_REDUCE,
    .name = "reduce_scatter_gather",
    .parameters = {CHUNK(256 * KIB, 4 * KIB, 256 * KIB), WINDOW(4, 4)},
    .traits = TRAIT_IN_PLACE,
    .race_from_bytes = 32 * KIB,
    .generate = generate,
    .cost = cost,
};
