/* Node-aggregated Bruck alltoall. A leader gathers its node's blocks in shared memory into one bundle for
 * each node, the leaders trade the bundles by Bruck's algorithm, and each scatters what it gets. Bundles are
 * padded to suit the fullest node, so that all are equally long.
 *
 * Wins for the shortest blocks with several ranks per node: it sends the fewest network messages.
 *
 * Costs log_k(N) rounds of k - 1 messages per node, and on a leader 5 ppn times the input in scratch. */
#include "algos/patterns/node.h"
#include "algos/patterns/phases.h"

/* A rank's row has `width` blocks for each node. A bundle has one such run from each of `width` senders. */
static void trade_rows(struct schedule *schedule, const struct problem *problem, struct span rows)
{
    const size_t nodes = (size_t)problem->placement->nodes, width = (size_t)problem->placement->most_ppn;
    const size_t size = (size_t)node_view_of(problem).size;
    const size_t block_bytes = problem->input.block_bytes, run_bytes = width * block_bytes;
    struct problem phase = *problem;
    phase.input = buffer_of(schedule_scratch(schedule, nodes * width * run_bytes), width * run_bytes);
    phase.output = buffer_of(schedule_scratch(schedule, nodes * width * run_bytes), width * run_bytes);

    for (size_t sender = 0; sender < width; sender++)
        schedule_copy_strided(
            schedule, &(struct strided_copy){span_piece(phase.input.whole, run_bytes, sender),
                                             span_piece(rows, run_bytes, sender % size * nodes), nodes,
                                             (ptrdiff_t)(width * run_bytes), (ptrdiff_t)run_bytes});
    schedule_leader_phase(schedule, alltoall_bruck_generate, &phase, 0);
    node_transpose(schedule, rows, phase.output.whole, block_bytes, width, size);
}

static void generate(struct schedule *schedule, const struct problem *problem)
{
    const struct placement *placement = problem->placement;
    const struct node_view view = node_view_of(problem);
    const int width = placement->most_ppn, slots = placement->nodes * width;
    const size_t block_bytes = problem->input.block_bytes;
    const struct buffer row = buffer_of(schedule_scratch(schedule, (size_t)slots * block_bytes), block_bytes);
    const struct span rows =
        schedule_scratch(schedule, view.local_index == 0 ? (size_t)view.size * row.whole.bytes : 0);

    struct strided_copy pending = {0};
    for (int slot = 0; slot < slots; slot++)
        schedule_join_copy(
            schedule, &pending, buffer_block(&row, slot),
            buffer_block(&problem->input, placement_member(placement, slot / width, slot % width)));
    schedule_copy_strided(schedule, &pending);
    schedule_node_phase(schedule, COLLECTIVE_GATHER, 0, rows, row.whole);
    if (view.local_index == 0)
        trade_rows(schedule, problem, rows);
    schedule_node_phase(schedule, COLLECTIVE_SCATTER, 0, row.whole, rows);
    for (int node = 0; node < placement->nodes; node++)
        node_copy_blocks(schedule, problem, &problem->output, node, 1,
                         buffer_range(&row, node * width, width), NODE_FROM_ROW);
}

static struct cost cost(const struct scale *scale)
{
    const uint64_t input_bytes = scale->ranks * scale->bytes;
    struct cost cost =
        node_hierarchy_cost(scale, alltoall_bruck_cost, scale->ppn * scale->ppn * scale->bytes);
    cost.local_bytes += 4 * scale->ppn * input_bytes;
    cost.scratch_bytes += (3 * scale->ppn + 1) * input_bytes;
    return cost;
}

const struct algorithm alltoall_hierarchical_bruck = {
    .collective = COLLECTIVE_ALLTOALL,
    .name = "hierarchical_bruck",
    .parameters = {RADIX(2, 2, 4)},
    .needs = NEEDS_HIERARCHY,
    .traits = TRAIT_IN_PLACE,
    .race_to_bytes = KIB,
    .generate = generate,
    .cost = cost,
};
