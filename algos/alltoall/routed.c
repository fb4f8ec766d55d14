/* Alltoall and alltoallv along a plan for the job's own hosts (fabric/plan/plan.h), in which each node sends
 * to one node and receives from one in a step. The ranks of two nodes that meet take turns.
 *
 * `switch_sorted` and `leaf_padded` are shifts that need only the switch tree. `routed` keeps the messages of
 * a step off each other's links, and follows `leaf_padded` until its planning is repaid. Ranks that run
 * freely drift out of step and collide again, so `routed_lockstep` puts a barrier between steps.
 *
 * They win for long blocks on fabrics with static routes or thin uplinks.
 *
 * Each costs P - 1 messages of one block; lockstep adds log_k(N) network rounds to every step, for N nodes.
 */
#include "algos/patterns/exchange.h"
#include "algos/patterns/node.h"
#include "algos/patterns/phases.h"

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

/* A barrier that only one rank of each node takes onto the network. It needs no shared memory. */
static void keep_in_step(struct schedule *schedule, const struct problem *problem)
{
    const struct placement *placement = problem->placement;
    const struct node_view view = node_view_of(problem);
    schedule_wait(schedule);
    if (view.local_index > 0) {
        schedule_expect_signal(schedule, placement_member(placement, view.node, 0));
        schedule_signal(schedule, placement_member(placement, view.node, 0));
    } else {
        for (int index = 1; index < view.size; index++)
            schedule_expect_signal(schedule, placement_member(placement, view.node, index));
        schedule_wait(schedule);
        schedule_leader_phase(schedule, barrier_dissemination_generate, problem, 0);
        for (int index = 1; index < view.size; index++)
            schedule_signal(schedule, placement_member(placement, view.node, index));
    }
    schedule_wait(schedule);
}

static void follow_peer_schedule(struct schedule *schedule, const struct problem *problem, bool in_lockstep)
{
    const struct peer_schedule *peer_schedule = problem->peer_schedule;
    const int home = node_view_of(problem).node;
    meet_nodes(schedule, problem, home, home);
    for (int step = 0; step < peer_schedule->step_count; step++) {
        if (in_lockstep && step > 0)
            keep_in_step(schedule, problem);
        meet_nodes(schedule, problem, peer_schedule->destinations[step], peer_schedule->sources[step]);
    }
    exchange_finish(schedule, problem);
}

static void generate(struct schedule *schedule, const struct problem *problem)
{
    follow_peer_schedule(schedule, problem, false);
}

static void generate_in_lockstep(struct schedule *schedule, const struct problem *problem)
{
    follow_peer_schedule(schedule, problem, true);
}

static struct cost cost_in_lockstep(const struct scale *scale)
{
    const struct scale leaders = scale_of_leaders(scale, 0);
    const struct cost barrier =
        cost_then(barrier_dissemination_cost(&leaders), (struct cost){.messages = scale->ppn - 1});
    return cost_then(exchange_cost(scale), cost_times(barrier, scale->nodes - 1));
}

#define PLANNED .needs = NEED_SEVERAL_NODES | NEED_TOPOLOGY
#define FREE_RUNNING PLANNED, .parameters = {EXCHANGE_PARAMETERS}, .generate = generate, .cost = exchange_cost
#define LOCKSTEP                                                                                             \
    PLANNED, .parameters = {RADIX(8, 8)}, .generate = generate_in_lockstep, .cost = cost_in_lockstep

const struct algorithm alltoall_switch_sorted = {COLLECTIVE_ALLTOALL, "switch_sorted", .plan = PLAN_SORTED,
                                                 FREE_RUNNING, .race_from_bytes = KIB};
const struct algorithm alltoall_leaf_padded = {COLLECTIVE_ALLTOALL, "leaf_padded", .plan = PLAN_PADDED,
                                               FREE_RUNNING, .race_from_bytes = KIB};
const struct algorithm alltoall_routed = {COLLECTIVE_ALLTOALL, "routed", .plan = PLAN_ROUTED, FREE_RUNNING,
                                          .race_from_bytes = KIB};
const struct algorithm alltoall_routed_lockstep = {
    COLLECTIVE_ALLTOALL, "routed_lockstep", .plan = PLAN_ROUTED, LOCKSTEP, .race_from_bytes = 16 * KIB};
const struct algorithm alltoallv_switch_sorted = {COLLECTIVE_ALLTOALLV, "switch_sorted", .plan = PLAN_SORTED,
                                                  FREE_RUNNING};
const struct algorithm alltoallv_leaf_padded = {COLLECTIVE_ALLTOALLV, "leaf_padded", .plan = PLAN_PADDED,
                                                FREE_RUNNING};
const struct algorithm alltoallv_routed = {COLLECTIVE_ALLTOALLV, "routed", .plan = PLAN_ROUTED, FREE_RUNNING};
const struct algorithm alltoallv_routed_lockstep = {COLLECTIVE_ALLTOALLV, "routed_lockstep",
                                                    .plan = PLAN_ROUTED, LOCKSTEP};
const struct algorithm alltoallw_leaf_padded = {COLLECTIVE_ALLTOALLW, "leaf_padded", .plan = PLAN_PADDED,
                                                FREE_RUNNING};
