/* Node-aggregated alltoall. Leaders gather their node's blocks in shared memory, so that two nodes swap one
 * message for all their ranks, and scatter what arrives. Nodes a and b meet in turn (a + b) modulo N, and the
 * turns are dealt to the leaders. A pass takes as many turns as the scratch limit allows. Wins for short
 * blocks with several ranks per node. Costs N - 1 network messages per node instead of ppn (P - ppn), six
 * copies, and on a leader 3 ppn^2 blocks of scratch for each of its turns in a pass. */
#include "algos/patterns/node.h"

/* One leader's traffic in a pass. A row has one block for each rank of the nodes that it meets. */
struct lane {
    const struct problem *problem;
    struct node_view view;
    int leader, first_turn, end_turn, turn_stride;
    struct span row;                /* this rank's */
    struct span rows;               /* on the leader: those of all the node's ranks */
    struct span outgoing, incoming; /* on the leader: a message for each node */
};

#define FOR_EACH_NODE_MET(lane, met)                                                                         \
    for (int turn = (lane)->first_turn, met;                                                                 \
         turn < (lane)->end_turn &&                                                                          \
         ((met) = wrap(turn - (lane)->view.node, (lane)->problem->placement->nodes), true);                  \
         turn += (lane)->turn_stride)

/* The scratch for one turn of every leader. Uneven nodes may have just one leader. */
static size_t turn_bytes(size_t ppn, size_t leaders, size_t block_bytes)
{
    return (3 * ppn + leaders) * ppn * block_bytes;
}

static size_t turns_per_leader(size_t ppn, size_t leaders, size_t block_bytes, size_t limit_bytes)
{
    return most_of(limit_bytes / 2 / turn_bytes(ppn, leaders, block_bytes), 1);
}

static struct lane lane_of(struct schedule *schedule, const struct problem *problem, int leader,
                           int first_turn, int end_turn)
{
    struct lane lane = {problem,  node_view_of(problem),
                        leader,   first_turn + leader,
                        end_turn, .turn_stride = problem_leaders(problem)};
    size_t row_bytes = 0;
    FOR_EACH_NODE_MET(&lane, node)
    row_bytes += (size_t)placement_node_size(problem->placement, node) * problem->input.block_bytes;
    const size_t all_bytes = leader == lane.view.local_index ? row_bytes * (size_t)lane.view.size : 0;
    lane.row = schedule_scratch(schedule, row_bytes);
    lane.rows = schedule_scratch(schedule, all_bytes);
    lane.outgoing = schedule_scratch(schedule, all_bytes);
    lane.incoming = schedule_scratch(schedule, all_bytes);
    return lane;
}

static void copy_row(struct schedule *schedule, const struct lane *lane, const struct buffer *by_rank,
                     enum node_copy direction)
{
    struct span rest = lane->row;
    FOR_EACH_NODE_MET(lane, node)
    rest = node_copy_blocks(schedule, lane->problem, by_rank, node, 1, rest, direction);
}

/* A message holds, for each rank of the sending node, its blocks for the receiving node. */
static void swap_messages(struct schedule *schedule, const struct lane *lane)
{
    const struct placement *placement = lane->problem->placement;
    const size_t senders = (size_t)lane->view.size;
    size_t column = 0;
    FOR_EACH_NODE_MET(lane, node)
    {
        const size_t bytes = (size_t)placement_node_size(placement, node) * lane->problem->input.block_bytes;
        const struct span outgoing = span_slice(lane->outgoing, column * senders, bytes * senders);
        const struct span incoming = span_slice(lane->incoming, column * senders, bytes * senders);
        const bool home = node == lane->view.node;
        schedule_copy_strided(schedule,
                              &(struct strided_copy){span_slice(home ? incoming : outgoing, 0, bytes),
                                                     span_slice(lane->rows, column, bytes), senders,
                                                     (ptrdiff_t)bytes, (ptrdiff_t)lane->row.bytes});
        if (!home) {
            schedule_receive(schedule, placement_member(placement, node, lane->leader), incoming);
            schedule_send(schedule, placement_member(placement, node, lane->leader), outgoing);
        }
        column += bytes;
    }
    schedule_wait(schedule);
}

static void play_pass(struct schedule *schedule, const struct problem *problem, int first_turn, int end_turn)
{
    const int leaders = problem_leaders(problem), local_index = node_view_of(problem).local_index;
    struct lane lanes[LEADER_LIMIT];
    for (int leader = 0; leader < leaders; leader++) {
        lanes[leader] = lane_of(schedule, problem, leader, first_turn, end_turn);
        copy_row(schedule, &lanes[leader], &problem->input, NODE_TO_ROW);
        schedule_node_phase(schedule, COLLECTIVE_GATHER, leader, lanes[leader].rows, lanes[leader].row);
    }
    if (local_index < leaders) {
        const struct lane *own = &lanes[local_index];
        swap_messages(schedule, own);
        node_transpose(schedule, own->rows, own->incoming, problem->input.block_bytes, (size_t)own->view.size,
                       (size_t)own->view.size);
    }
    for (int leader = 0; leader < leaders; leader++) {
        schedule_node_phase(schedule, COLLECTIVE_SCATTER, leader, lanes[leader].row, lanes[leader].rows);
        copy_row(schedule, &lanes[leader], &problem->output, NODE_FROM_ROW);
    }
}

static void generate(struct schedule *schedule, const struct problem *problem)
{
    const struct problem limited = node_limit_leaders(problem);
    const size_t nodes = (size_t)problem->placement->nodes, leaders = (size_t)problem_leaders(&limited),
                 ppn = (size_t)problem->placement->most_ppn;
    const size_t turns = leaders * turns_per_leader(ppn, least_of((size_t)problem_leaders(problem), ppn),
                                                    problem->input.block_bytes, problem->scratch_limit_bytes);
    for (size_t first = 0; first < nodes; first += turns) {
        const size_t taken_bytes = schedule->scratch_bytes;
        play_pass(schedule, &limited, (int)first, (int)least_of(first + turns, nodes));
        schedule->scratch_bytes = taken_bytes;
    }
}

static struct cost cost(const struct scale *scale)
{
    const uint64_t turns = least_of(
        turns_per_leader(scale->ppn, scale->leaders, scale->bytes, scale->scratch_limit_bytes), scale->nodes);
    const uint64_t bytes = scale->ppn * (scale->ranks - scale->ppn) * scale->bytes;
    return (struct cost){piece_count(scale->nodes, turns * scale->leaders),
                         piece_count(scale->nodes, scale->leaders),
                         bytes,
                         bytes,
                         piece_count(4 * scale->ppn * scale->ranks * scale->bytes, scale->leaders),
                         turns * turn_bytes(scale->ppn, scale->leaders, scale->bytes)};
}

const struct algorithm alltoall_hierarchical = {
    .collective = COLLECTIVE_ALLTOALL,
    .name = "hierarchical",
    .parameters = {LEADERS(1, 1, 2, 8)},
    .needs = NEEDS_HIERARCHY,
    .traits = TRAIT_IN_PLACE,
    .race_to_bytes = 4 * KIB,
    .generate = generate,
    .cost = cost,
};
