/* Reduce-scatter along the fixed tree, for equal or varying blocks: an allreduce, of which each rank keeps
 * its block. It serves TUTTI_REPRODUCIBLE, and stands in for a shared-memory algorithm that cannot run. Costs
 * an allreduce of the whole input, and up to twice the input in scratch. */
#include "algos/patterns/fixed_tree.h"

static void generate(struct schedule *schedule, const struct problem *problem)
{
    struct problem whole = *problem;
    struct buffer sums = problem->input;
    whole.input.whole = buffer_range(&problem->input, 0, problem->ranks);
    whole.output.whole = sums.whole = schedule_scratch(schedule, whole.input.whole.bytes);
    schedule_phase(schedule, fixed_tree_allreduce, &whole);
    schedule_copy(schedule, problem->output.whole, buffer_range(&sums, problem->rank, 1));
}

static struct cost cost(const struct scale *scale)
{
    struct scale whole = *scale;
    whole.bytes *= scale->ranks;
    struct cost cost = fixed_tree_allreduce_cost(&whole);
    cost.scratch_bytes += whole.bytes;
    return cost;
}

const struct algorithm reduce_scatter_block_fixed_tree = {
    COLLECTIVE_REDUCE_SCATTER_BLOCK, FIXED_TREE, .race_to_bytes = KIB, .generate = generate, .cost = cost};
const struct algorithm reduce_scatter_fixed_tree = {COLLECTIVE_REDUCE_SCATTER, FIXED_TREE,
                                                    .race_to_bytes = KIB, .generate = generate, .cost = cost};
