/* Hierarchical reduce. Chunks flow up a tree of one leader per node, with radix children each: radix 1 is a
 * chain. A node reduces each chunk in shared memory while earlier ones are in flight.
 * Wins with several ranks per node.
 * Costs a pipeline over the nodes alone, and one node reduce for each chunk. */
#include "algos/patterns/tree.h"

static void generate(struct schedule *schedule, const struct problem *problem)
{
    struct tree tree;
    tree_of_nodes(&tree, problem, problem_radix(problem));
    tree_reduce(schedule, problem, &tree);
}

static struct cost cost(const struct scale *scale)
{
    return tree_of_nodes_cost(scale, true);
}

const struct algorithm reduce_hierarchical = {
    .collective = COLLECTIVE_REDUCE,
    .name = "hierarchical",
    .parameters = {FAN_OUT(2, 1, 2, 8), PIPELINE},
    .needs = NEEDS_HIERARCHY,
    .traits = TRAIT_IN_PLACE,
    .generate = generate,
    .cost = cost,
};
