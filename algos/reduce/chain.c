/* Pipelined chain reduce. Chunks flow towards the root along a line of ranks that leaves each leaf switch
 * once, and each rank adds its own.
 * Wins for long vectors: no link carries the data twice.
 * Costs P - 2 + n / chunk times the transfer of one chunk, for n bytes. */
#include "algos/patterns/tree.h"

static void generate(struct schedule *schedule, const struct problem *problem)
{
    struct tree tree;
    tree_balanced(&tree, problem, 1);
    tree_reduce(schedule, problem, &tree);
}

static struct cost cost(const struct scale *scale)
{
    return tree_balanced_cost(scale, 1, true);
}

const struct algorithm reduce_chain = {
    .collective = COLLECTIVE_REDUCE,
    .name = "chain",
    .parameters = {PIPELINE},
    .traits = TRAIT_IN_PLACE,
    .race_from_bytes = 8 * KIB,
    .generate = generate,
    .cost = cost,
};
