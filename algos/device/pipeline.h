/* How data are cut for their way to and from a GPU. */
#pragma once

#include "table/choice.h"

enum {
    GPU_DEPTH_CAPACITY = 16,
    PIPELINE_ALIGNMENT_BYTES = 64,
    PIPELINE_PRESET_BYTES = 512 << 10,
    PIPELINE_PRESET_DEPTH = 4
};

struct pipeline {
    size_t segment_bytes; /* a multiple of PIPELINE_ALIGNMENT_BYTES */
    size_t depth;         /* at most GPU_DEPTH_CAPACITY */
};

/* An algorithm without these parameters gets the presets. */
static inline struct pipeline pipeline_of(const struct parameters *parameters)
{
    const size_t bytes = parameters->value[PARAMETER_SEGMENT], depth = parameters->value[PARAMETER_DEPTH];
    return (struct pipeline){bytes ? bytes - bytes % PIPELINE_ALIGNMENT_BYTES : PIPELINE_PRESET_BYTES,
                             depth ? depth : PIPELINE_PRESET_DEPTH};
}
