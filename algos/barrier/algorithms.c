/* The barrier algorithms, in the order in which they are listed and raced. */
#include "algos/registry.h"

// clang-format off
#define ALGORITHMS(X) \
    X(barrier_dissemination) \
    X(barrier_tree) \
    X(barrier_hierarchical) \
    X(barrier_hierarchical_native) \
    X(barrier_shm_dissemination) \
    X(barrier_shm_levels)
// clang-format on

REGISTRY_DEFINE(barrier, ALGORITHMS)
