/* Bine tree reduce. A binomial tree with shorter edges, so that fewer of them leave a leaf switch when ranks
 * are numbered along the cabling. Wins for middling vectors where the uplinks are thin and the topology is
 * unknown. Costs log2(P) rounds of the whole vector. */
#include "algos/patterns/tree.h"

static void generate(struct schedule *schedule, const struct problem *problem)
{
    struct tree tree;
    tree_bine(&tree, problem);
    tree_reduce(schedule, problem, &tree);
}

static struct cost cost(const struct scale *scale)
{
    return tree_knomial_cost(scale, true);
}

const struct algorithm reduce_bine = {
    .collective = COLLECTIVE_REDUCE,
    .name = "bine",
    .needs = NEED_POWER_OF_TWO | NEED_SEVERAL_NODES,
    .parameters = {CHUNK(256 * KIB, 256 * KIB), WINDOW(2, 2)},
    .traits = TRAIT_IN_PLACE,
    .race_to_bytes = 256 * KIB,
    .generate = generate,
    .cost = cost,
};
