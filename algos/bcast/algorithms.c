/* The bcast algorithms, in the order in which they are listed and raced. */
#include "algos/registry.h"

// clang-format off
#define ALGORITHMS(X) \
    X(bcast_knomial) \
    X(bcast_chain) \
    X(bcast_binary_tree) \
    X(bcast_hierarchical) \
    X(bcast_hierarchical_native) \
    X(bcast_scatter_allgather) \
    X(bcast_shm_inline) \
    X(bcast_shm_chunked) \
    X(bcast_shm_streamed) \
    X(bcast_shm_direct) \
    X(bcast_shm_levels) \
    X(bcast_shm_levels_inline) \
    X(bcast_shm_levels_chunked)
// clang-format on

REGISTRY_DEFINE(bcast, ALGORITHMS)
