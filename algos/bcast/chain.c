/* Pipelined chain broadcast. Chunks flow from the root along a line of ranks that enters each leaf switch
 * once.
 * Wins for long vectors: no link carries the data twice.
 * Costs P - 2 + n / chunk times the transfer of one chunk, for n bytes. */
#include "algos/patterns/tree.h"

static void generate(struct schedule *schedule, const struct problem *problem)
{
    struct tree tree;
    tree_balanced(&tree, problem, 1);
    tree_broadcast(schedule, problem, &tree);
}

static struct cost cost(const struct scale *scale)
{
    return tree_balanced_cost(scale, 1, false);
}

const struct algorithm bcast_chain = {
    .collective = COLLECTIVE_BCAST,
    .name = "chain",
    .parameters = {PIPELINE},
    .race_from_bytes = 8 * KIB,
    .generate = generate,
    .cost = cost,
};
