/* Reduce in shared memory within the nodes, and by the MPI's own algorithm between their first ranks. Where
 * that is not available, they use a binomial tree. Wins where switches reduce, and serves jobs too large to
 * project other rules to. Costs a node reduce, the MPI's own among the nodes, and a message to a root that is
 * not first on its node. */
#include "algos/patterns/node.h"
#include "algos/patterns/phases.h"
#include "algos/patterns/tree.h"

static void generate(struct schedule *schedule, const struct problem *problem)
{
    const struct placement *placement = problem->placement;
    const int collector = placement_member(placement, placement_node_of(placement, problem->root), 0);
    const bool leads = node_view_of(problem).local_index == 0, passes_on = collector != problem->root;
    const size_t bytes = problem->input.whole.bytes;
    struct problem binomial = *problem;
    binomial.parameters.value[PARAMETER_RADIX] = 2;
    binomial.input.whole = schedule_scratch(schedule, leads ? bytes : 0);
    if (passes_on || problem->rank != collector)
        binomial.output.whole = schedule_scratch(schedule, problem->rank == collector ? bytes : 0);

    schedule_node_phase(schedule, COLLECTIVE_REDUCE, 0, binomial.input.whole, problem->input.whole);
    if (leads && !schedule_native_phase(schedule, binomial.output.whole, binomial.input.whole))
        schedule_leader_phase(schedule, reduce_knomial_generate, &binomial, 0);
    if (passes_on && problem->rank == collector)
        schedule_send(schedule, problem->root, binomial.output.whole);
    else if (passes_on && problem->rank == problem->root)
        schedule_receive(schedule, collector, problem->output.whole);
    schedule_wait(schedule);
}

static struct cost cost(const struct scale *scale)
{
    const struct scale leaders = scale_of_leaders(scale, scale->bytes);
    struct cost cost = tree_knomial_cost(&leaders, true);
    cost.local_bytes += 2 * scale->bytes;
    cost.scratch_bytes += 2 * scale->bytes;
    return cost;
}

const struct algorithm reduce_hierarchical_native = {
    .collective = COLLECTIVE_REDUCE,
    .name = "hierarchical_native",
    .needs = NEEDS_HIERARCHY,
    .traits = TRAIT_IN_PLACE | TRAIT_NATIVE_PHASE,
    .race_to_bytes = 256 * KIB,
    .generate = generate,
    .cost = cost,
};
