/* The scatter algorithms, in the order in which they are listed and raced. */
#include "algos/registry.h"

// clang-format off
#define ALGORITHMS(X) \
    X(scatter_linear) \
    X(scatter_knomial) \
    X(scatter_hierarchical) \
    X(scatter_shm_inline) \
    X(scatter_shm_chunked) \
    X(scatter_shm_streamed) \
    X(scatter_shm_bypass) \
    X(scatter_shm_direct) \
    X(scatter_shm_levels)
// clang-format on

REGISTRY_DEFINE(scatter, ALGORITHMS)
