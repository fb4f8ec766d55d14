/* Hierarchical allgatherv. A node's ranks send their blocks to its leader, the leaders trade them by Bruck's
 * algorithm, and each broadcasts the packed row to its node, whose ranks put the blocks in place. Wins for
 * short blocks with several ranks per node. Costs ppn - 1 messages within the node, log_k(N) network rounds
 * for N nodes, a node broadcast, and the result in scratch. */
#include "algos/patterns/node.h"
#include "algos/patterns/phases.h"

enum { RECEIVES_AT_ONCE = 32 };

static void collect_node(struct schedule *schedule, const struct problem *problem, struct span row)
{
    const struct node_view view = node_view_of(problem);
    size_t offset = problem->input.whole.bytes;
    schedule_copy(schedule, span_slice(row, 0, offset), problem->input.whole);
    for (int index = 1; index < view.size; index++) {
        const int member = placement_member(problem->placement, view.node, index);
        const size_t bytes = buffer_block(&problem->output, member).bytes;
        schedule_wait_leaving(schedule, RECEIVES_AT_ONCE - 1);
        schedule_receive(schedule, member, span_slice(row, offset, bytes));
        offset += bytes;
    }
    schedule_wait(schedule);
}

static void generate(struct schedule *schedule, const struct problem *problem)
{
    const struct placement *placement = problem->placement;
    const struct node_view view = node_view_of(problem);
    const struct span row =
        schedule_scratch(schedule, buffer_range(&problem->output, 0, problem->ranks).bytes);
    if (view.local_index == 0) {
        struct problem phase = *problem;
        phase.input.whole = row;
        phase.output.by_node = placement;
        collect_node(schedule, problem, row);
        schedule_leader_phase(schedule, allgather_bruck_fill_row, &phase, 0);
    } else {
        schedule_send(schedule, placement_member(placement, view.node, 0), problem->input.whole);
        schedule_wait(schedule);
    }
    schedule_node_phase(schedule, COLLECTIVE_BCAST, 0, row, row);
    const struct span rest = node_copy_blocks(schedule, problem, &problem->output, view.node,
                                              placement->nodes - view.node, row, NODE_FROM_ROW);
    node_copy_blocks(schedule, problem, &problem->output, 0, view.node, rest, NODE_FROM_ROW);
}

static struct cost cost(const struct scale *scale)
{
    return cost_then(node_hierarchy_cost(scale, allgather_bruck_cost, scale->ppn * scale->bytes),
                     (struct cost){.messages = scale->ppn - 1, .local_bytes = scale->ranks * scale->bytes});
}

const struct algorithm allgatherv_hierarchical = {
    .collective = COLLECTIVE_ALLGATHERV,
    .name = "hierarchical",
    .parameters = {RADIX(2, 2, 4)},
    .needs = NEEDS_HIERARCHY,
    .race_to_bytes = 256 * KIB,
    .generate = generate,
    .cost = cost,
};
