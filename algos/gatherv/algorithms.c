/* The gatherv algorithms, in the order in which they are listed and raced. Most share their code with a
 * relative, in algos/alltoallv/ and algos/gather/. */
#include "algos/registry.h"

// clang-format off
#define ALGORITHMS(X) \
    X(gatherv_linear) \
    X(gatherv_knomial) \
    X(gatherv_hierarchical) \
    X(gatherv_shm_letters) \
    X(gatherv_shm_letters_streamed) \
    X(gatherv_shm_levels)
// clang-format on

REGISTRY_DEFINE(gatherv, ALGORITHMS)
