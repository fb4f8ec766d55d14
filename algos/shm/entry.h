/* What the registry entries of the shared-memory algorithms have in common. */
#pragma once

#include "algos/algorithm.h"
#include "algos/shm/cma.h"
#include "algos/shm/medium.h"

#define SHM_NEEDS (NEED_ONE_NODE | NEED_SHARED_MEMORY)

// clang-format off
#define SHM_CHUNK_RANGE {SHM_LINE_BYTES, SHM_CHUNK_BYTES, 32 << 10, {2 << 10, 8 << 10, 32 << 10, 128 << 10}}
#define SHM_RADIX_RANGE {2, 1024, 4, {2, 4, 16}}
// clang-format on

/* The traits of a reduction that is written over a medium. */
#define SHM_REDUCTION_TRAITS (TRAIT_IN_PLACE | TRAIT_ANY_ELEMENT)

#define SHM_BULK_ENTRY(text, from_bytes)                                                                     \
    .name = text, .needs = SHM_NEEDS, .parameters[PARAMETER_CHUNK] = SHM_CHUNK_RANGE,                        \
    .race_from_bytes = from_bytes

#define SHM_INLINE_ENTRY .name = "shm_inline", .needs = SHM_NEEDS, .race_to_bytes = 8 << 10
#define SHM_CHUNKED_ENTRY SHM_BULK_ENTRY("shm_chunked", 64), .has_adaptive_twin = true
#define SHM_STREAMED_ENTRY SHM_BULK_ENTRY("shm_streamed", 1 << 10)
#define SHM_BYPASS_ENTRY SHM_BULK_ENTRY("shm_bypass", 512 << 10)
#define SHM_SLICED_ENTRY SHM_BULK_ENTRY("shm_sliced", 2 << 10), .has_adaptive_twin = true
#define SHM_SLICED_STREAMED_ENTRY SHM_BULK_ENTRY("shm_sliced_streamed", 2 << 10)
#define SHM_DIRECT_ENTRY                                                                                     \
    .name = "shm_direct", .needs = SHM_NEEDS | NEED_SINGLE_COPY, .race_from_bytes = 16 << 10

static inline bool call_fits_one_line(const struct call *call)
{
    return call->bytes <= SHM_LINE_PAYLOAD_BYTES && !call->input_blocks && !call->output_blocks &&
           !call->views;
}

/* What a single-copy algorithm hands to its streamed sibling when it has to give up. */
static const struct parameters shm_fallback_parameters = {
    {[PARAMETER_CHUNK] = 32 << 10, [PARAMETER_RADIX] = 4}};
