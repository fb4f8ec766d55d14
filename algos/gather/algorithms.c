/* The gather algorithms, in the order in which they are listed and raced. */
#include "algos/registry.h"

// clang-format off
#define ALGORITHMS(X) \
    X(gather_linear) \
    X(gather_knomial) \
    X(gather_hierarchical) \
    X(gather_shm_inline) \
    X(gather_shm_chunked) \
    X(gather_shm_streamed) \
    X(gather_shm_bypass) \
    X(gather_shm_direct) \
    X(gather_shm_levels)
// clang-format on

REGISTRY_DEFINE(gather, ALGORITHMS)
