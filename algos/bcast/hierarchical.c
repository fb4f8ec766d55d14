/* Hierarchical broadcast. Chunks flow down a tree of one leader per node, with radix children each: radix 1
 * is a chain. A leader hands each chunk to its node through shared memory while later ones are in flight.
 * Wins with several ranks per node.
 * Costs a pipeline over the nodes alone, and one node broadcast for each chunk. */
#include "algos/patterns/tree.h"

static void generate(struct schedule *schedule, const struct problem *problem)
{
    struct tree tree;
    tree_of_nodes(&tree, problem, problem_radix(problem));
    tree_broadcast(schedule, problem, &tree);
}

static struct cost cost(const struct scale *scale)
{
    return tree_of_nodes_cost(scale, false);
}

const struct algorithm bcast_hierarchical = {
    .collective = COLLECTIVE_BCAST,
    .name = "hierarchical",
    .parameters = {FAN_OUT(2, 1, 2, 8), PIPELINE},
    .needs = NEEDS_HIERARCHY,
    .generate = generate,
    .cost = cost,
};
