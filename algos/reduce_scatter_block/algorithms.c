/* The reduce_scatter_block algorithms, in the order in which they are listed and raced. They share their code
 * with a relative, in algos/reduce_scatter/. */
#include "algos/registry.h"

// clang-format off
#define ALGORITHMS(X) \
    X(reduce_scatter_block_ring) \
    X(reduce_scatter_block_recursive_halving) \
    X(reduce_scatter_block_hierarchical) \
    X(reduce_scatter_block_fixed_tree) \
    X(reduce_scatter_block_shm_inline) \
    X(reduce_scatter_block_shm_chunked) \
    X(reduce_scatter_block_shm_streamed) \
    X(reduce_scatter_block_shm_direct) \
    X(reduce_scatter_block_shm_levels_inline) \
    X(reduce_scatter_block_shm_levels_chunked)
// clang-format on

REGISTRY_DEFINE(reduce_scatter_block, ALGORITHMS)
