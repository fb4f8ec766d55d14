/* Reductions over messages that evaluate the fixed tree: the binary tree over aligned power-of-two blocks of
 * ranks, with lower ranks on the left. Their results depend only on the rank count, and are those of the
 * shared-memory algorithms, bit for bit.
 *
 * Where each node holds one aligned block, its subtree is reduced in shared memory. */
#pragma once

#include "algos/schedule.h"

/* These two look at the placement only to find such nodes, so it need have no more than its counts if it has
 * one node. */
generator fixed_tree_reduce;
generator fixed_tree_allreduce;

cost_function fixed_tree_reduce_cost, fixed_tree_allreduce_cost;

/* The reduce's tree, run from the root outwards. */
generator fixed_tree_bcast;

#define FIXED_TREE .name = "fixed_tree", .traits = TRAIT_IN_PLACE | TRAIT_RANK_ORDER | TRAIT_FIXED_TREE
