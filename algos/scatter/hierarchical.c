/* Hierarchical scatter. The root sends each node's blocks at once, and a leader scatters them in shared
 * memory.
 * Wins for short blocks with several ranks per node.
 * Costs N - 1 messages at the root, for N nodes, and a node scatter. */
#include "algos/patterns/node.h"
#include "algos/patterns/phases.h"

static void generate(struct schedule *schedule, const struct problem *problem)
{
    const struct node_view view = node_view_of(problem);
    const int leader = placement_local_index(problem->placement, problem->root);
    const bool leads = view.local_index == leader % view.size;
    struct problem phase = *problem;
    if (problem->rank == problem->root) {
        phase.input = node_line_buffer(schedule, problem, &problem->input);
        phase.output.whole = buffer_block(&phase.input, view.node);
        node_line_up(schedule, problem, &phase.input, &problem->input);
        schedule_copy(schedule, problem->output.whole, buffer_block(&problem->input, problem->root));
    } else if (leads) {
        phase.output.whole = schedule_scratch(schedule, (size_t)view.size * problem->output.whole.bytes);
    }
    if (leads)
        schedule_leader_phase(schedule, scatter_linear_generate, &phase, leader);
    /* The root has its block, and scatters in place: its output may be one that must not be written. */
    const struct span own = problem->rank == problem->root
                                ? span_piece(phase.output.whole, problem->output.whole.bytes, (size_t)leader)
                                : problem->output.whole;
    schedule_node_phase(schedule, COLLECTIVE_SCATTER, leader % view.size, own, phase.output.whole);
}

const struct algorithm scatter_hierarchical = {
    .collective = COLLECTIVE_SCATTER,
    .name = "hierarchical",
    .parameters = {WINDOW(32, 32)},
    .needs = NEEDS_HIERARCHY,
    .race_to_bytes = 32 * KIB,
    .generate = generate,
    .cost = gather_hierarchical_cost,
};
