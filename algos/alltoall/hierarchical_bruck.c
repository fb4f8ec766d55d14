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

    for (size_t node = 0; node < nodes; node++)
        for (size_t sender = 0; sender < width; sender++)
            schedule_copy(schedule, span_piece(phase.input.whole, run_bytes, node * width + sender),
                          span_piece(rows, run_bytes, sender % size * nodes + node));
    schedule_leader_phase(schedule, alltoall_bruck_generate, &phase, 0);
    for (size_t receiver = 0; receiver < size; receiver++)
        for (size_t slot = 0; slot < nodes * width; slot++)
            schedule_copy(schedule, span_piece(rows, block_bytes, receiver * nodes * width + slot),
                          span_piece(phase.output.whole, block_bytes, slot * width + receiver));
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

    for (int slot = 0; slot < slots; slot++)
        schedule_copy(schedule, buffer_block(&row, slot),
                      buffer_block(&problem->input, placement_member(placement, slot / width, slot % width)));
    schedule_node_phase(schedule, COLLECTIVE_GATHER, 0, rows, row.whole);
    if (view.local_index == 0)
        trade_rows(schedule, problem, rows);
    schedule_node_phase(schedule, COLLECTIVE_SCATTER, 0, row.whole, rows);
    for (int rank = 0; rank < problem->ranks; rank++)
        schedule_copy(
            schedule, buffer_block(&problem->output, rank),
            buffer_block(&row, placement->node_of[rank] * width + placement_local_index(placement, rank)));
}

const struct algorithm alltoall_hierarchical_bruck = {
    .collective = COLLECTIVE_ALLTOALL,
    .name = "hierarchical_bruck",
    .parameters = {RADIX(2, 2, 4)},
    .needs = NEEDS_HIERARCHY,
    .traits = TRAIT_IN_PLACE,
    .race_to_bytes = KIB,
    .generate = generate,
};
