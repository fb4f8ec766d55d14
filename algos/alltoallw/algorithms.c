/* The alltoallw algorithms, in the order in which they are listed and raced. Once its datatypes are resolved,
 * the call is an alltoallv, so they share their code with algos/alltoall/ and algos/alltoallv/. */
#include "algos/registry.h"

// clang-format off
#define ALGORITHMS(X) \
    X(alltoallw_shift) \
    X(alltoallw_windowed) \
    X(alltoallw_leaf_padded) \
    X(alltoallw_shm_letters) \
    X(alltoallw_shm_letters_streamed) \
    X(alltoallw_shm_levels)
// clang-format on

REGISTRY_DEFINE(alltoallw, ALGORITHMS)
