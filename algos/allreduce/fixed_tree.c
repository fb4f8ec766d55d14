/* Allreduce along the fixed tree: recursive doubling for short vectors on a power of two of ranks, and
 * otherwise halving and doubling. It serves TUTTI_REPRODUCIBLE, and stands in for a shared-memory algorithm
 * that cannot run. Costs log2(P) or 2 log2(P) rounds, and one more unless P is a power of two. */
#include "algos/patterns/fixed_tree.h"

const struct algorithm allreduce_fixed_tree = {
    COLLECTIVE_ALLREDUCE, FIXED_TREE, .generate = fixed_tree_allreduce, .cost = fixed_tree_allreduce_cost};
