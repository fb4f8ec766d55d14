/* The alltoall algorithms, in the order in which they are listed and raced. */
#include "algos/registry.h"

// clang-format off
#define ALGORITHMS(X) \
    X(alltoall_pairwise) \
    X(alltoall_shift) \
    X(alltoall_windowed) \
    X(alltoall_switch_sorted) \
    X(alltoall_leaf_padded) \
    X(alltoall_routed) \
    X(alltoall_routed_lockstep) \
    X(alltoall_bruck) \
    X(alltoall_hierarchical) \
    X(alltoall_hierarchical_bruck) \
    X(alltoall_shm_inline) \
    X(alltoall_shm_chunked) \
    X(alltoall_shm_streamed) \
    X(alltoall_shm_bypass) \
    X(alltoall_shm_direct) \
    X(alltoall_shm_levels_inline) \
    X(alltoall_shm_levels_chunked)
// clang-format on

REGISTRY_DEFINE(alltoall, ALGORITHMS)
