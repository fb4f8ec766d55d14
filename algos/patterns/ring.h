/* Pipelined rings that follow the topology, so that they leave each node and each leaf switch once.
 * In a leader phase with a leaders parameter (see node.h), node phases run while chunks are in flight. */
#pragma once

#include "algos/schedule.h"

enum { RING_NOBODY = -1 };

/* Completes problem->output, in which each rank has its own block. `informed` is a rank that has every block
 * already and receives nothing, or RING_NOBODY. */
void ring_circulate(struct schedule *schedule, const struct problem *problem, int informed);

/* The generator of a reduce-scatter. The output may be the rank's own block of the input. */
void ring_reduce_scatter(struct schedule *schedule, const struct problem *problem);

/* The generator of an allreduce: one and then the other, which follows the placement's `cabled` if it has
 * one. */
void ring_allreduce(struct schedule *schedule, const struct problem *problem);

/* Their costs, where `scale` has the size of one block for the first two. */
cost_function ring_circulate_cost, ring_reduce_scatter_cost, ring_allreduce_cost;

/* The same call with the vector cut into a block for each rank. */
struct scale ring_scale_of_blocks(const struct scale *scale);
