/* Hierarchical reduce-scatter of equal blocks. A leader reduces its node's inputs in shared memory,
 * finishes its node's blocks with the other leaders by recursive halving, and scatters them.
 * Wins for short blocks with several ranks per node.
 * Costs a node reduce, a node scatter and log2(N) network rounds, for N nodes. */
#include "algos/patterns/node.h"
#include "algos/patterns/phases.h"

static void generate(struct schedule *schedule, const struct problem *problem)
{
    const struct node_view view = node_view_of(problem);
    struct problem phase = *problem;
    struct buffer sums = problem->input;
    if (view.local_index == 0)
        sums.whole = schedule_scratch(schedule, sums.whole.bytes);
    schedule_node_phase(schedule, COLLECTIVE_REDUCE, 0, sums.whole, problem->input.whole);
    if (view.local_index == 0) {
        phase.input = node_line_buffer(schedule, problem, &sums);
        phase.output.whole = buffer_block(&phase.input, view.node);
        node_line_up(schedule, problem, &phase.input, &sums);
        schedule_leader_phase(schedule, reduce_scatter_recursive_halving_generate, &phase, 0);
    }
    schedule_node_phase(schedule, COLLECTIVE_SCATTER, 0, problem->output.whole, phase.output.whole);
}

static struct cost cost(const struct scale *scale)
{
    struct cost cost =
        node_hierarchy_cost(scale, reduce_scatter_recursive_halving_cost, scale->ppn * scale->bytes);
    cost.local_bytes += scale->ppn * scale->ranks * scale->bytes;
    cost.scratch_bytes += 2 * scale->ranks * scale->bytes;
    return cost;
}

const struct algorithm reduce_scatter_block_hierarchical = {
    .collective = COLLECTIVE_REDUCE_SCATTER_BLOCK,
    .name = "hierarchical",
    .needs = NEEDS_HIERARCHY,
    .traits = TRAIT_IN_PLACE,
    .race_to_bytes = 16 * KIB,
    .generate = generate,
    .cost = cost,
};
