#include "algos/patterns/node.h"

struct node_view node_view_of(const struct problem *problem)
{
    const struct placement *placement = problem->placement;
    const int node = placement->node_of[problem->rank];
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
    line.starts = problem->placement->node_start;
    if (!problem->placement->in_rank_order)
        line.whole = schedule_scratch(schedule, by_rank->whole.bytes);
    return line;
}

void node_line_up(struct schedule *schedule, const struct problem *problem, const struct buffer *line,
                  const struct buffer *by_rank)
{
    const struct placement *placement = problem->placement;
    for (int position = 0; position < problem->ranks && !placement->in_rank_order; position++)
        schedule_copy(schedule, span_piece(line->whole, line->block_bytes, (size_t)position),
                      buffer_block(by_rank, placement->rank_at[position]));
}

void node_restore_order(struct schedule *schedule, const struct problem *problem,
                        const struct buffer *by_rank, const struct buffer *line)
{
    const struct placement *placement = problem->placement;
    for (int position = 0; position < problem->ranks && !placement->in_rank_order; position++)
        schedule_copy(schedule, buffer_block(by_rank, placement->rank_at[position]),
                      span_piece(line->whole, line->block_bytes, (size_t)position));
}
