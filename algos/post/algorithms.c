/* The algorithms of every non-blocking collective, and of the blocking ones among neighbours. post.h has the
 * idea. `shm_posted_streamed` writes long records past the cache while their readers are far away. */
#include "algos/registry.h"
#include "algos/shm/entry.h"

// clang-format off
#define CHUNKS(...) [PARAMETER_CHUNK] = {SHM_LINE_BYTES, 64 << 10, 32 << 10, {__VA_ARGS__}}
#define SIZED_PARAMETERS {CHUNKS(8 << 10, 32 << 10)}
#define UNSIZED_PARAMETERS {CHUNKS(32 << 10), \
                            [PARAMETER_EAGER] = {1 << 10, 1 << 30, 256 << 10, {16 << 10, 256 << 10, 1 << 30}}}
#define NO_DATA_PARAMETERS {{0}}

#define DEFINE(collective, lower, sizing) \
    static const struct algorithm *const lower##_listed[] = { \
        &(const struct algorithm){collective, "shm_posted", sizing##_PARAMETERS, SHM_NEEDS, \
                                  .traits = TRAIT_POSTS, .has_adaptive_twin = true}, \
        IF_HAS_DATA(sizing, &(const struct algorithm){collective, "shm_posted_streamed", sizing##_PARAMETERS, SHM_NEEDS, \
                                                      .traits = TRAIT_POSTS | TRAIT_STREAMS, .race_from_bytes = 16 << 10})}; \
    const struct registry_list lower##_algorithms = {lower##_listed, sizeof lower##_listed / sizeof *lower##_listed};

#define X(upper, lower, Name, sizing, ...) DEFINE(COLLECTIVE_I##upper, i##lower, sizing)
COLLECTIVES(X)
DEFINE(COLLECTIVE_NEIGHBOR_ALLGATHER, neighbor_allgather, UNSIZED)
DEFINE(COLLECTIVE_NEIGHBOR_ALLGATHERV, neighbor_allgatherv, UNSIZED)
DEFINE(COLLECTIVE_NEIGHBOR_ALLTOALL, neighbor_alltoall, UNSIZED)
DEFINE(COLLECTIVE_NEIGHBOR_ALLTOALLV, neighbor_alltoallv, UNSIZED)
DEFINE(COLLECTIVE_NEIGHBOR_ALLTOALLW, neighbor_alltoallw, UNSIZED)
// clang-format on
