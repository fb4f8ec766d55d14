/* Broadcast in shared memory within the nodes, and by the MPI's own algorithm between their first ranks.
 * Where that is not available, they use a binomial tree. Wins where the MPI knows the network better, and
 * serves jobs too large to project other rules to. Costs two node broadcasts and the MPI's own among the
 * nodes. */
#include "algos/patterns/node.h"
#include "algos/patterns/phases.h"
#include "algos/patterns/tree.h"

static void generate(struct schedule *schedule, const struct problem *problem)
{
    const struct node_view view = node_view_of(problem);
    const struct span data = problem->output.whole;
    const bool has_root = view.node == placement_node_of(problem->placement, problem->root);
    const int source = has_root ? placement_local_index(problem->placement, problem->root) : 0;
    struct problem binomial = *problem;
    binomial.parameters.value[PARAMETER_RADIX] = 2;
    if (source != 0)
        schedule_node_phase(schedule, COLLECTIVE_BCAST, source, data, data);
    if (view.local_index == 0 && !schedule_native_phase(schedule, data, data))
        schedule_leader_phase(schedule, bcast_knomial_generate, &binomial, 0);
    if (source == 0)
        schedule_node_phase(schedule, COLLECTIVE_BCAST, 0, data, data);
}

/* The scratch is for packing a datatype with gaps. */
static struct cost cost(const struct scale *scale)
{
    const struct scale leaders = scale_of_leaders(scale, scale->bytes);
    return cost_then(tree_knomial_cost(&leaders, false),
                     (struct cost){.local_bytes = 2 * scale->bytes, .scratch_bytes = scale->bytes});
}

const struct algorithm bcast_hierarchical_native = {
    .collective = COLLECTIVE_BCAST,
    .name = "hierarchical_native",
    .needs = NEEDS_HIERARCHY,
    .traits = TRAIT_NATIVE_PHASE,
    .generate = generate,
    .cost = cost,
};
