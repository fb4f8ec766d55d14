/* Pipelined binary tree broadcast. Chunks flow down a balanced tree whose subtrees keep to neighbouring
 * ranks.
 * Wins for middling vectors on many ranks, where a chain takes too long to fill.
 * Costs log2(P) + n / chunk times the transfer of two chunks, for n bytes. */
#include "algos/patterns/tree.h"

static void generate(struct schedule *schedule, const struct problem *problem)
{
    struct tree tree;
    tree_balanced(&tree, problem, 2);
    tree_broadcast(schedule, problem, &tree);
}

static struct cost cost(const struct scale *scale)
{
    return tree_balanced_cost(scale, 2, false);
}

const struct algorithm bcast_binary_tree = {
    .collective = COLLECTIVE_BCAST,
    .name = "binary_tree",
    .parameters = {PIPELINE},
    .race_from_bytes = 8 * KIB,
    .generate = generate,
    .cost = cost,
};
