/* Bine tree broadcast. A binomial tree with shorter edges, so that fewer of them leave a leaf switch when
 * ranks are numbered along the cabling. Wins for middling vectors where the uplinks are thin and the topology
 * is unknown. Costs log2(P) rounds of the whole vector. */
#include "algos/patterns/tree.h"

static void generate(struct schedule *schedule, const struct problem *problem)
{
    struct tree tree;
    tree_bine(&tree, problem);
    tree_broadcast(schedule, problem, &tree);
}

static struct cost cost(const struct scale *scale)
{
    return tree_knomial_cost(scale, false);
}

const struct algorithm bcast_bine = {
    .collective = COLLECTIVE_BCAST,
    .name = "bine",
    .needs = NEED_POWER_OF_TWO | NEED_SEVERAL_NODES,
    .parameters = {CHUNK(256 * KIB, 256 * KIB), WINDOW(2, 2)},
    .race_to_bytes = 256 * KIB,
    .generate = generate,
    .cost = cost,
};
