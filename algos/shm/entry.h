/* What the registry entries of the shared-memory algorithms have in common. */
#pragma once

#include "algos/shm/direct.h"
#include "algos/shm/medium.h"

#define SHM_NEEDS (NEED_ONE_NODE | NEED_SHARED_MEMORY)

#define SHM_CHUNK_RANGE                                                                                      \
    {                                                                                                        \
        SHM_LINE_BYTES, SHM_WORK_BYTES, 32 << 10,                                                            \
        {                                                                                                    \
            2 << 10, 8 << 10, 32 << 10, 128 << 10                                                            \
        }                                                                                                    \
    }

#define SHM_RADIX_RANGE                                                                                      \
    {                                                                                                        \
        2, 1024, 4,                                                                                          \
        {                                                                                                    \
            2, 4, 16                                                                                         \
        }                                                                                                    \
    }

#define SHM_INLINE_ENTRY .name = "shm_inline", .needs = SHM_NEEDS, .race_to_bytes = 16 << 10
#define SHM_CHUNKED_ENTRY                                                                                    \
    .name = "shm_chunked", .needs = SHM_NEEDS, .parameters[PARAMETER_CHUNK] = SHM_CHUNK_RANGE,               \
    .race_from_bytes = 128
#define SHM_SLICED_ENTRY                                                                                     \
    .name = "shm_sliced", .needs = SHM_NEEDS, .parameters[PARAMETER_CHUNK] = SHM_CHUNK_RANGE,                \
    .race_from_bytes = 2 << 10
#define SHM_DIRECT_ENTRY                                                                                     \
    .name = "shm_direct", .needs = SHM_NEEDS | NEED_SINGLE_COPY, .race_from_bytes = 8 << 10

/* Defines the `run` functions run_inline and run_chunked from a body over a medium. */
#define SHM_DEFINE_RUNS(body)                                                                                \
    SHM_RUN int run_inline(struct team *team, const struct call *call, const struct parameters *parameters)  \
    {                                                                                                        \
        body(&inline_medium, team->shm, call, parameters);                                                   \
        return MPI_SUCCESS;                                                                                  \
    }                                                                                                        \
    SHM_RUN int run_chunked(struct team *team, const struct call *call, const struct parameters *parameters) \
    {                                                                                                        \
        body(&bulk_medium, team->shm, call, parameters);                                                     \
        return MPI_SUCCESS;                                                                                  \
    }

/* What a single-copy algorithm hands to its chunked sibling when it has to give up. */
static const struct parameters shm_fallback_parameters = {
    {[PARAMETER_CHUNK] = 32 << 10, [PARAMETER_RADIX] = 4}};
