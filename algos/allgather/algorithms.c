/* The allgather algorithms, in the order in which they are listed and raced. */
#include "algos/registry.h"

// clang-format off
#define ALGORITHMS(X) \
    X(allgather_ring) \
    X(allgather_bruck) \
    X(allgather_recursive_doubling) \
    X(allgather_hierarchical) \
    X(allgather_hierarchical_ring) \
    X(allgather_hierarchical_native) \
    X(allgather_shm_inline) \
    X(allgather_shm_chunked) \
    X(allgather_shm_streamed) \
    X(allgather_shm_bypass) \
    X(allgather_shm_direct) \
    X(allgather_shm_levels) \
    X(allgather_shm_levels_chunked)
// clang-format on

REGISTRY_DEFINE(allgather, ALGORITHMS)
