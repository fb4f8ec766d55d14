/* Reduce along the fixed tree, a chunk at a time. It serves TUTTI_REPRODUCIBLE, and stands in for a
 * shared-memory algorithm that cannot run. Costs log2(P) rounds of the whole vector, which overlap for long
 * vectors. */
#include "algos/patterns/fixed_tree.h"

const struct algorithm reduce_fixed_tree = {COLLECTIVE_REDUCE, FIXED_TREE, .generate = fixed_tree_reduce,
                                            .cost = fixed_tree_reduce_cost};
