/* The allreduce algorithms, in the order in which they are listed and raced. */
#include "algos/registry.h"

// clang-format off
#define ALGORITHMS(X) \
    X(allreduce_recursive_doubling) \
    X(allreduce_rabenseifner) \
    X(allreduce_ring) \
    X(allreduce_hierarchical) \
    X(allreduce_hierarchical_ring) \
    X(allreduce_hierarchical_native) \
    X(allreduce_fixed_tree) \
    X(allreduce_shm_inline) \
    X(allreduce_shm_chunked) \
    X(allreduce_shm_streamed) \
    X(allreduce_shm_sliced) \
    X(allreduce_shm_sliced_streamed) \
    X(allreduce_shm_direct) \
    X(allreduce_shm_tree) \
    X(allreduce_shm_levels) \
    X(allreduce_shm_levels_inline) \
    X(allreduce_shm_levels_chunked)
// clang-format on

REGISTRY_DEFINE(allreduce, ALGORITHMS)
