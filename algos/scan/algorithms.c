/* The scan algorithms, in the order in which they are listed and raced. */
#include "algos/registry.h"

// clang-format off
#define ALGORITHMS(X) \
    X(scan_recursive_doubling) \
    X(scan_shm_inline) \
    X(scan_shm_chunked) \
    X(scan_shm_streamed)
// clang-format on

REGISTRY_DEFINE(scan, ALGORITHMS)
