/* Hierarchical gather. A leader gathers its node's blocks in shared memory and sends them to the root at
 * once.
 * Wins for short blocks with several ranks per node.
 * Costs a node gather and N - 1 messages at the root, for N nodes. */
#include "algos/patterns/node.h"
#include "algos/patterns/phases.h"

static void generate(struct schedule *schedule, const struct problem *problem)
{
    const struct node_view view = node_view_of(problem);
    const int leader = placement_local_index(problem->placement, problem->root);
    const bool leads = view.local_index == leader % view.size;
    struct problem phase = *problem;
    if (problem->rank == problem->root) {
        phase.output = node_line_buffer(schedule, problem, &problem->output);
        phase.input.whole = buffer_block(&phase.output, view.node);
    } else if (leads) {
        phase.input.whole = schedule_scratch(schedule, (size_t)view.size * problem->input.whole.bytes);
    }
    schedule_node_phase(schedule, COLLECTIVE_GATHER, leader % view.size, phase.input.whole,
                        problem->input.whole);
    if (leads)
        schedule_leader_phase(schedule, gather_linear_generate, &phase, leader);
    if (problem->rank == problem->root)
        node_restore_order(schedule, problem, &problem->output, &phase.output);
}

struct cost gather_hierarchical_cost(const struct scale *scale)
{
    struct cost cost = node_hierarchy_cost(scale, gather_linear_cost, scale->ppn * scale->bytes);
    cost.scratch_bytes = scale->ranks * scale->bytes;
    return cost;
}

const struct algorithm gather_hierarchical = {
    .collective = COLLECTIVE_GATHER,
    .name = "hierarchical",
    .parameters = {WINDOW(32, 32)},
    .needs = NEEDS_HIERARCHY,
    .race_to_bytes = 32 * KIB,
    .generate = generate,
    .cost = gather_hierarchical_cost,
};
