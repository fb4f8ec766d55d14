/* The reduce_scatter algorithms, in the order in which they are listed and raced. */
#include "algos/registry.h"

// clang-format off
#define ALGORITHMS(X) \
    X(reduce_scatter_ring) \
    X(reduce_scatter_recursive_halving) \
    X(reduce_scatter_fixed_tree) \
    X(reduce_scatter_shm_inline) \
    X(reduce_scatter_shm_chunked) \
    X(reduce_scatter_shm_streamed) \
    X(reduce_scatter_shm_direct) \
    X(reduce_scatter_shm_levels_inline) \
    X(reduce_scatter_shm_levels_chunked)
// clang-format on

REGISTRY_DEFINE(reduce_scatter, ALGORITHMS)
