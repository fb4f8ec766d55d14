/* Node-aggregated alltoall. Leaders gather their node's blocks in shared memory, so that two nodes swap
 * one message for all their ranks, and scatter what arrives. Leader (a + b) modulo the leader count serves
 * the pair of nodes a and b, on both.
 * Wins for short blocks with several ranks per node.
 * Costs N - 1 network messages per node instead of ppn (P - ppn), six copies, and on a leader 3 ppn /
 * leaders times the input in scratch. */
#include "algos/patterns/node.h"

/* One leader's traffic. A row has one block for each rank of the nodes that it serves. */
struct lane {
    const struct problem *problem;
    struct node_view view;
    int leader, first_node, node_stride;
    struct span row;                /* this rank's */
    struct span rows;               /* on the leader: those of all the node's ranks */
    struct span outgoing, incoming; /* on the leader: a message for each node */
};

static struct lane lane_of(struct schedule *schedule, const struct problem *problem, int leader)
{
    const int leaders = problem_leaders(problem);
    struct lane lane = {
        .problem = problem, .view = node_view_of(problem), .leader = leader, .node_stride = leaders};
    lane.first_node = wrap(leader - lane.view.node % leaders, leaders);
    size_t row_bytes = 0;
    for (int node = lane.first_node; node < problem->placement->nodes; node += leaders)
        row_bytes += (size_t)placement_node_size(problem->placement, node) * problem->input.block_bytes;
    const size_t all_bytes = leader == lane.view.local_index ? row_bytes * (size_t)lane.view.size : 0;
    lane.row = schedule_scratch(schedule, row_bytes);
    lane.rows = schedule_scratch(schedule, all_bytes);
    lane.outgoing = schedule_scratch(schedule, all_bytes);
    lane.incoming = schedule_scratch(schedule, all_bytes);
    return lane;
}

/* Fills the row from the input, or empties it into the output. */
static void copy_row(struct schedule *schedule, const struct lane *lane, bool filling)
{
    const struct problem *problem = lane->problem;
    const struct placement *placement = problem->placement;
    size_t index = 0;
    for (int node = lane->first_node; node < placement->nodes; node += lane->node_stride)
        for (int position = placement->node_start[node]; position < placement->node_start[node + 1];
             position++) {
            const struct span slot = span_piece(lane->row, problem->input.block_bytes, index++);
            if (filling)
                schedule_copy(schedule, slot, buffer_block(&problem->input, placement->rank_at[position]));
            else
                schedule_copy(schedule, buffer_block(&problem->output, placement->rank_at[position]), slot);
        }
}

/* A message holds, for each rank of the sending node, its blocks for the receiving node. */
static void swap_messages(struct schedule *schedule, const struct lane *lane)
{
    const struct placement *placement = lane->problem->placement;
    const size_t senders = (size_t)lane->view.size;
    size_t column = 0;
    for (int node = lane->first_node; node < placement->nodes; node += lane->node_stride) {
        const size_t bytes = (size_t)placement_node_size(placement, node) * lane->problem->input.block_bytes;
        const struct span outgoing = span_slice(lane->outgoing, column * senders, bytes * senders);
        const struct span incoming = span_slice(lane->incoming, column * senders, bytes * senders);
        const bool home = node == lane->view.node;
        for (size_t sender = 0; sender < senders; sender++)
            schedule_copy(schedule, span_piece(home ? incoming : outgoing, bytes, sender),
                          span_slice(lane->rows, sender * lane->row.bytes + column, bytes));
        if (!home) {
            schedule_receive(schedule, placement_member(placement, node, lane->leader), incoming);
            schedule_send(schedule, placement_member(placement, node, lane->leader), outgoing);
        }
        column += bytes;
    }
    schedule_wait(schedule);
}

/* What arrived is ordered by sender and then by receiver; rows are the other way round. */
static void transpose_arrivals(struct schedule *schedule, const struct lane *lane)
{
    const size_t block_bytes = lane->problem->input.block_bytes;
    const size_t senders = piece_count(lane->row.bytes, block_bytes), receivers = (size_t)lane->view.size;
    for (size_t sender = 0; sender < senders; sender++)
        for (size_t receiver = 0; receiver < receivers; receiver++)
            schedule_copy(schedule, span_piece(lane->rows, block_bytes, receiver * senders + sender),
                          span_piece(lane->incoming, block_bytes, sender * receivers + receiver));
}

static void generate(struct schedule *schedule, const struct problem *problem)
{
    const struct problem limited = node_limit_leaders(problem);
    const int leaders = problem_leaders(&limited), local_index = node_view_of(problem).local_index;
    struct lane lanes[LEADER_LIMIT];
    for (int leader = 0; leader < leaders; leader++) {
        lanes[leader] = lane_of(schedule, &limited, leader);
        copy_row(schedule, &lanes[leader], true);
        schedule_node_phase(schedule, COLLECTIVE_GATHER, leader, lanes[leader].rows, lanes[leader].row);
    }
    if (local_index < leaders) {
        swap_messages(schedule, &lanes[local_index]);
        transpose_arrivals(schedule, &lanes[local_index]);
    }
    for (int leader = 0; leader < leaders; leader++) {
        schedule_node_phase(schedule, COLLECTIVE_SCATTER, leader, lanes[leader].row, lanes[leader].rows);
        copy_row(schedule, &lanes[leader], false);
    }
}

const struct algorithm alltoall_hierarchical = {
    .collective = COLLECTIVE_ALLTOALL,
    .name = "hierarchical",
    .parameters = {LEADERS(1, 1, 2, 8)},
    .needs = NEEDS_HIERARCHY,
    .traits = TRAIT_IN_PLACE,
    .race_to_bytes = 4 * KIB,
    .generate = generate,
};
