/* Pipelined binary tree reduce. Chunks flow up a balanced tree whose subtrees keep to neighbouring ranks.
 * Wins for middling vectors on many ranks, where a chain takes too long to fill.
 * Costs log2(P) + n / chunk times the transfer of two chunks, for n bytes. */
#include "algos/patterns/tree.h"

static void generate(struct schedule *schedule, const struct problem *problem)
{
    struct tree tree;
    tree_balanced(&tree, problem, 2);
    tree_reduce(schedule, problem, &tree);
}

static struct cost cost(const struct scale *scale)
{
    return tree_balanced_cost(scale, 2, true);
}

const struct algorithm reduce_binary_tree = {
    .collective = COLLECTIVE_REDUCE,
    .name = "binary_tree",
    .parameters = {PIPELINE},
    .traits = TRAIT_IN_PLACE,
    .race_from_bytes = 8 * KIB,
    .generate = generate,
    .cost = cost,
};
