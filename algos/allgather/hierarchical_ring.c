/* Hierarchical ring allgather. The leaders gather their node's blocks and pass them round a ring of nodes,
 * and hand each chunk to their node while later ones are in flight.
 * Wins for long blocks with several ranks per node.
 * Costs N - 1 rounds for N nodes, and a copy of the result unless ranks are numbered in topology order. */
#include "algos/patterns/node.h"
#include "algos/patterns/ring.h"

static void among_leaders(struct schedule *schedule, const struct problem *problem)
{
    for (int leader = 0; leader < problem_leaders(problem); leader++)
        schedule_node_phase(schedule, COLLECTIVE_GATHER, leader,
                            buffer_block(&problem->output, problem->rank), problem->input.whole);
    ring_circulate(schedule, problem, RING_NOBODY);
}

static void generate(struct schedule *schedule, const struct problem *problem)
{
    struct problem phase = node_limit_leaders(problem);
    phase.output = node_line_buffer(schedule, problem, &problem->output);
    schedule_leader_phase(schedule, among_leaders, &phase, node_view_of(problem).local_index);
    node_restore_order(schedule, problem, &problem->output, &phase.output);
}

static struct cost cost(const struct scale *scale)
{
    struct cost cost = node_hierarchy_cost(scale, ring_circulate_cost, scale->ppn * scale->bytes);
    cost.local_bytes = cost.scratch_bytes = scale->ranks * scale->bytes;
    return cost;
}

const struct algorithm allgather_hierarchical_ring = {
    .collective = COLLECTIVE_ALLGATHER,
    .name = "hierarchical_ring",
    .parameters = {LEADERS(1, 1, 2), PIPELINE},
    .needs = NEEDS_HIERARCHY,
    .race_from_bytes = 4 * KIB,
    .generate = generate,
    .cost = cost,
};
