/* Alltoall and alltoallv along a plan for the job's own hosts (model/plan.h), in which each node sends to
 * one node and receives from one in a step. The ranks of two nodes that meet take turns, so that each has
 * one partner at a time. `switch_sorted` and `leaf_padded` are shifts that need only the switch tree.
 * `routed` keeps the messages of a step off each other's links; it follows `leaf_padded` until its
 * planning is repaid.
 * They win for long blocks on fabrics with static routes or thin uplinks.
 * Each costs P - 1 messages of one block. */
#include "algos/patterns/exchange.h"
#include "algos/patterns/node.h"

/* `node` may be idle, or have too few ranks. */
static int rank_if_any(const struct placement *placement, int node, int local_index)
{
    const bool exists = node >= 0 && local_index < placement_node_size(placement, node);
    return exists ? placement_member(placement, node, local_index) : EXCHANGE_IDLE;
}

static void meet_nodes(struct schedule *schedule, const struct problem *problem, int destination, int source)
{
    const struct placement *placement = problem->placement;
    const struct node_view view = node_view_of(problem);
    const int turns = placement->most_ppn;
    for (int turn = destination == view.node ? 1 : 0; turn < turns; turn++)
        exchange_step(schedule, problem,
                      rank_if_any(placement, destination, wrap(view.local_index + turn, turns)),
                      rank_if_any(placement, source, wrap(view.local_index - turn, turns)));
}

static void generate(struct schedule *schedule, const struct problem *problem)
{
    const struct itinerary *itinerary = problem->itinerary;
    const int home = node_view_of(problem).node;
    meet_nodes(schedule, problem, home, home);
    for (int step = 0; step < itinerary->step_count; step++)
        meet_nodes(schedule, problem, itinerary->destinations[step], itinerary->sources[step]);
    exchange_finish(schedule, problem);
}

#define PLANNED(collective_, name_)                                                                          \
    {                                                                                                        \
        .collective = collective_, .name = name_, .parameters = {EXCHANGE_PARAMETERS},                       \
        .needs = NEED_SEVERAL_NODES | NEED_TOPOLOGY,                                                         \
        .race_from_bytes = (collective_) == COLLECTIVE_ALLTOALL ? KIB : 0, .generate = generate              \
    }

const struct algorithm alltoall_switch_sorted = PLANNED(COLLECTIVE_ALLTOALL, "switch_sorted");
const struct algorithm alltoall_leaf_padded = PLANNED(COLLECTIVE_ALLTOALL, "leaf_padded");
const struct algorithm alltoall_routed = PLANNED(COLLECTIVE_ALLTOALL, "routed");
const struct algorithm alltoallv_switch_sorted = PLANNED(COLLECTIVE_ALLTOALLV, "switch_sorted");
const struct algorithm alltoallv_leaf_padded = PLANNED(COLLECTIVE_ALLTOALLV, "leaf_padded");
const struct algorithm alltoallv_routed = PLANNED(COLLECTIVE_ALLTOALLV, "routed");
