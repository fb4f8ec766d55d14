/* The alltoallv algorithms, in the order in which they are listed and raced. Some share their code with a
 * relative, in algos/alltoall/. */
#include "algos/registry.h"

// clang-format off
#define ALGORITHMS(X) \
    X(alltoallv_shift) \
    X(alltoallv_windowed) \
    X(alltoallv_switch_sorted) \
    X(alltoallv_leaf_padded) \
    X(alltoallv_routed) \
    X(alltoallv_routed_lockstep) \
    X(alltoallv_bruck) \
    X(alltoallv_hierarchical) \
    X(alltoallv_shm_letters) \
    X(alltoallv_shm_letters_streamed) \
    X(alltoallv_shm_letters_bypass) \
    X(alltoallv_shm_levels)
// clang-format on

REGISTRY_DEFINE(alltoallv, ALGORITHMS)
