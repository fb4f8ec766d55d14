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

const struct algorithm reduce_chain = {
    .collective = COLLECTIVE_REDUCE,
    .name = "chain",
    .parameters = {PIPELINE},
    .traits = TRAIT_IN_PLACE,
    .race_from_bytes = 8 * KIB,
    .generate = generate,
};
