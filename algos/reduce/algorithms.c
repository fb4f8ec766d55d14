/* The reduce algorithms, in the order in which they are listed and raced. */
#include "algos/registry.h"

// clang-format off
#define ALGORITHMS(X) \
    X(reduce_knomial) \
    X(reduce_chain) \
    X(reduce_binary_tree) \
    X(reduce_hierarchical) \
    X(reduce_hierarchical_native) \
    X(reduce_reduce_scatter_gather) \
    X(reduce_fixed_tree) \
    X(reduce_shm_inline) \
    X(reduce_shm_chunked) \
    X(reduce_shm_streamed) \
    X(reduce_shm_sliced) \
    X(reduce_shm_sliced_streamed) \
    X(reduce_shm_direct) \
    X(reduce_shm_levels) \
    X(reduce_shm_levels_inline) \
    X(reduce_shm_levels_chunked)
// clang-format on

REGISTRY_DEFINE(reduce, ALGORITHMS)
