/* K-nomial reduce. The number of partial results shrinks radix-fold each round, first inside leaf switches
 * and then among them.
 * Wins for short vectors.
 * Costs log_k(P) rounds, in each of which the root receives the vector k - 1 times. */
#include "algos/patterns/phases.h"
#include "algos/patterns/tree.h"

void reduce_knomial_generate(struct schedule *schedule, const struct problem *problem)
{
    struct tree tree;
    tree_knomial(&tree, problem, problem_radix(problem));
    tree_reduce(schedule, problem, &tree);
}

static struct cost cost(const struct scale *scale)
{
    return tree_knomial_cost(scale, true);
}

const struct algorithm reduce_knomial = {
    .collective = COLLECTIVE_REDUCE,
    .name = "knomial",
    .parameters = {RADIX(2, 2, 4, 8), CHUNK(256 * KIB, 256 * KIB), WINDOW(2, 2)},
    .traits = TRAIT_IN_PLACE,
    .race_to_bytes = 256 * KIB,
    .generate = reduce_knomial_generate,
    .cost = cost,
};
