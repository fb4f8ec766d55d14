#include "algos/patterns/node.h"

struct node_view node_view_of(const struct problem *problem)
{
    const struct placement *placement = problem->placement;
    const int node = placement_node_of(placement, problem->rank);
    return (struct node_view){node, placement_node_size(placement, node),
                              placement_local_index(placement, problem->rank)};
}

struct problem node_limit_leaders(const struct problem *problem)
{
    struct problem limited = *problem;
    size_t *leaders = &limited.parameters.value[PARAMETER_LEADERS];
    *leaders = least_of(*leaders, (size_t)problem->placement->least_ppn);
    return limited;
}

static struct span part_of(const struct problem *problem, struct span data, int leader)
{
    const struct buffer parts = buffer_split(data, problem->element_bytes, problem_leaders(problem));
    return buffer_block(&parts, leader);
}

struct span node_part(const struct schedule *schedule, const struct problem *problem, struct span data)
{
    return problem_leaders(problem) ? part_of(problem, data, schedule->leader_index) : data;
}

struct span node_collect(struct schedule *schedule, const struct problem *problem, struct span room,
                         struct span data)
{
    if (!problem_leaders(problem))
        return data;
    const struct span result = span_slice(room, 0, node_part(schedule, problem, data).bytes);
    for (int leader = 0; leader < problem_leaders(problem); leader++)
        schedule_node_phase(schedule, COLLECTIVE_REDUCE, leader, result, part_of(problem, data, leader));
    return result;
}

void node_spread(struct schedule *schedule, const struct problem *problem, struct span data)
{
    for (int leader = 0; leader < problem_leaders(problem); leader++) {
        const struct span part = part_of(problem, data, leader);
        schedule_node_phase(schedule, COLLECTIVE_BCAST, leader, part, part);
    }
}

struct buffer node_line_buffer(struct schedule *schedule, const struct problem *problem,
                               const struct buffer *by_rank)
{
    struct buffer line = *by_rank;
    line.by_node = problem->placement;
    if (!problem->placement->in_rank_order)
        line.whole = schedule_scratch(schedule, by_rank->whole.bytes);
    return line;
}

struct span node_copy_blocks(struct schedule *schedule, const struct problem *problem,
                             const struct buffer *by_rank, int first_node, int nodes, struct span row,
                             enum node_copy direction)
{
    const struct placement *placement = problem->placement;
    struct strided_copy pending = {0};
    for (int position = placement->node_start[first_node];
         position < placement->node_start[first_node + nodes]; position++) {
        const struct span block = buffer_block(by_rank, placement_rank_at(placement, position)),
                          slot = span_slice(row, 0, block.bytes);
        schedule_join_copy(schedule, &pending, direction == NODE_TO_ROW ? slot : block,
                           direction == NODE_TO_ROW ? block : slot);
        row = span_slice(row, block.bytes, SIZE_MAX);
    }
    schedule_copy_strided(schedule, &pending);
    return row;
}

void node_line_up(struct schedule *schedule, const struct problem *problem, const struct buffer *line,
                  const struct buffer *by_rank)
{
    if (!problem->placement->in_rank_order)
        node_copy_blocks(schedule, problem, by_rank, 0, problem->placement->nodes, line->whole, NODE_TO_ROW);
}

void node_restore_order(struct schedule *schedule, const struct problem *problem,
                        const struct buffer *by_rank, const struct buffer *line)
{
    if (!problem->placement->in_rank_order)
        node_copy_blocks(schedule, problem, by_rank, 0, problem->placement->nodes, line->whole,
                         NODE_FROM_ROW);
}

struct cost node_hierarchy_cost(const struct scale *scale, cost_function *among_leaders, uint64_t bytes)
{
    const struct scale leaders = scale_of_leaders(scale, bytes);
    struct cost cost = among_leaders(&leaders);
    cost.local_bytes += 2 * scale->bytes;
    return cost;
}

void node_transpose(struct schedule *schedule, struct span rows, struct span by_sender, size_t block_bytes,
                    size_t width, size_t receivers)
{
    const size_t senders = piece_count(by_sender.bytes, width * block_bytes);
    for (size_t receiver = 0; receiver < receivers; receiver++)
        schedule_copy_strided(
            schedule, &(struct strided_copy){span_piece(rows, block_bytes, receiver * senders),
                                             span_piece(by_sender, block_bytes, receiver), senders,
                                             (ptrdiff_t)block_bytes, (ptrdiff_t)(width * block_bytes)});
}
