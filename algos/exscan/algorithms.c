/* The exscan algorithms, in the order in which they are listed and raced. They share their code with
 * algos/scan/. */
#include "algos/registry.h"

// clang-format off
#define ALGORITHMS(X) \
    X(exscan_recursive_doubling) \
    X(exscan_shm_inline) \
    X(exscan_shm_chunked) \
    X(exscan_shm_streamed)
// clang-format on

REGISTRY_DEFINE(exscan, ALGORITHMS)
