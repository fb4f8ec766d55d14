/* The scatterv algorithms, in the order in which they are listed and raced. They share their code with a
 * relative, in algos/alltoallv/, algos/gatherv/ and algos/scatter/. */
#include "algos/registry.h"

// clang-format off
#define ALGORITHMS(X) \
    X(scatterv_linear) \
    X(scatterv_knomial) \
    X(scatterv_hierarchical) \
    X(scatterv_shm_letters) \
    X(scatterv_shm_letters_streamed) \
    X(scatterv_shm_levels)
// clang-format on

REGISTRY_DEFINE(scatterv, ALGORITHMS)
