/* What hierarchical algorithms share. With several leaders on a node, data is cut into one part for each. */
#pragma once

#include "algos/schedule.h"

/* This rank among those of its node. */
struct node_view {
    int node, size, local_index;
};

struct node_view node_view_of(const struct problem *problem);

/* `problem` with no more leaders than the emptiest node has ranks. */
struct problem node_limit_leaders(const struct problem *problem);

/* The next three are for a leader phase that ALL ranks run, each with its own local index: a rank that leads
 * nothing has only empty parts. Without a leaders parameter they leave the data whole and emit nothing. */

/* This rank's part of `data`. */
struct span node_part(const struct schedule *schedule, const struct problem *problem, struct span data);

/* Reduces the node's `data`, and returns where this rank's part of the result is. It may use `room`. */
struct span node_collect(struct schedule *schedule, const struct problem *problem, struct span room,
                         struct span data);

/* Gives the whole node each leader's part of `data`. */
void node_spread(struct schedule *schedule, const struct problem *problem, struct span data);

enum node_copy { NODE_TO_ROW, NODE_FROM_ROW };

/* Copies between the blocks of some nodes' ranks and a row that holds them packed, by position. Returns the
 * rest of the row. */
struct span node_copy_blocks(struct schedule *schedule, const struct problem *problem,
                             const struct buffer *by_rank, int first_node, int nodes, struct span row,
                             enum node_copy direction);

/* Room for the blocks of `by_rank` lined up by position, as a buffer with one block per node. It is `by_rank`
 * itself where the two orders agree. */
struct buffer node_line_buffer(struct schedule *schedule, const struct problem *problem,
                               const struct buffer *by_rank);
void node_line_up(struct schedule *schedule, const struct problem *problem, const struct buffer *line,
                  const struct buffer *by_rank);
void node_restore_order(struct schedule *schedule, const struct problem *problem,
                        const struct buffer *by_rank, const struct buffer *line);

/* The cost of a phase among the nodes with blocks of `bytes`, between two node phases of the call's own size.
 */
struct cost node_hierarchy_cost(const struct scale *scale, cost_function *among_leaders, uint64_t bytes);

/* `by_sender` has `width` blocks from each sender. Gives each of the first `receivers` of them a row in
 * `rows`, with its block from every sender. */
void node_transpose(struct schedule *schedule, struct span rows, struct span by_sender, size_t block_bytes,
                    size_t width, size_t receivers);
