/* The allgatherv algorithms, in the order in which they are listed and raced. Most share their code with a
 * relative, in algos/allgather/. */
#include "algos/registry.h"

// clang-format off
#define ALGORITHMS(X) \
    X(allgatherv_ring) \
    X(allgatherv_bruck) \
    X(allgatherv_hierarchical) \
    X(allgatherv_shm_inline) \
    X(allgatherv_shm_chunked) \
    X(allgatherv_shm_streamed) \
    X(allgatherv_shm_bypass) \
    X(allgatherv_shm_direct) \
    X(allgatherv_shm_levels) \
    X(allgatherv_shm_levels_chunked)
// clang-format on

REGISTRY_DEFINE(allgatherv, ALGORITHMS)
