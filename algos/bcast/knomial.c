/* K-nomial broadcast. The number of ranks that have the data grows radix-fold each round, first among leaf
 * switches and then inside them.
 * Wins for short vectors.
 * Costs log_k(P) rounds, in each of which the root sends the vector k - 1 times. */
#include "algos/patterns/phases.h"
#include "algos/patterns/tree.h"

void bcast_knomial_generate(struct schedule *schedule, const struct problem *problem)
{
    struct tree tree;
    tree_knomial(&tree, problem, problem_radix(problem));
    tree_broadcast(schedule, problem, &tree);
}

static struct cost cost(const struct scale *scale)
{
    return tree_knomial_cost(scale, false);
}

const struct algorithm bcast_knomial = {
    .collective = COLLECTIVE_BCAST,
    .name = "knomial",
    .parameters = {RADIX(2, 2, 4, 8), CHUNK(256 * KIB, 256 * KIB), WINDOW(2, 2)},
    .race_to_bytes = 256 * KIB,
    .generate = bcast_knomial_generate,
    .cost = cost,
};
