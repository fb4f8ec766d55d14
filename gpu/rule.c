#include "gpu/rule.h"

#include "gpu/queue.h"

#include <string.h>

enum { SMALLEST_SEGMENT_BYTES = 64, LARGEST_SEGMENT_BYTES = 64 << 20 };

const struct pipeline device_preset_pipeline = {.segment_bytes = 512 << 10, .depth = 4};

static const struct {
    const char *name, *text;
} paths[DEVICE_PATH_COUNT] = {
    [DEVICE_NATIVE] = {"native", "the MPI's own collective if it is CUDA-aware, else whole-buffer staging"},
    [DEVICE_STAGED] = {"staged", "whole buffers are copied around the host rule's collective"},
    [DEVICE_PIPELINED] = {"pipelined", "the host rule's collective runs once a segment, beside the copies"},
    [DEVICE_DIRECT] = {"direct", "each message is a pipelined transfer from device to device"},
};

const char *device_path_name(enum device_path path)
{
    return paths[path].name;
}

/* These use no scratch, and cannot deadlock when a rank has only one send and one receive in flight. */
const char *device_direct_algorithm(enum collective collective)
{
    static const char *const names[COLLECTIVE_COUNT] = {
        [COLLECTIVE_BCAST] = "knomial",  [COLLECTIVE_ALLGATHER] = "ring",  [COLLECTIVE_ALLGATHERV] = "ring",
        [COLLECTIVE_ALLTOALL] = "shift", [COLLECTIVE_ALLTOALLV] = "shift", [COLLECTIVE_GATHER] = "linear",
        [COLLECTIVE_GATHERV] = "linear", [COLLECTIVE_SCATTER] = "linear",  [COLLECTIVE_SCATTERV] = "linear",
    };
    return names[collective];
}

bool device_path_serves(enum device_path path, enum collective collective)
{
    const struct collective_traits *traits = &collective_traits[collective];
    if (path == DEVICE_PIPELINED)
        return traits->sized && traits->input != BUFFER_VARYING && traits->output != BUFFER_VARYING;
    return path != DEVICE_DIRECT || device_direct_algorithm(collective);
}

static enum device_path find_path(const struct choice *choice)
{
    enum device_path path = 0;
    while (path < DEVICE_PATH_COUNT && strcmp(choice->algorithm, paths[path].name) != 0)
        path++;
    return path;
}

static bool read_pipeline(const struct choice *choice, bool has_pipeline, struct pipeline *pipeline,
                          struct error *error)
{
    const size_t *value = choice->parameters.value;
    for (enum parameter parameter = 0; parameter < PARAMETER_COUNT; parameter++)
        if (value[parameter] &&
            !(has_pipeline && (parameter == PARAMETER_SEGMENT || parameter == PARAMETER_DEPTH)))
            return error_set(error, "%s takes no %s", choice->algorithm, parameter_name(parameter));
    *pipeline = device_preset_pipeline;
    if (value[PARAMETER_SEGMENT])
        pipeline->segment_bytes = value[PARAMETER_SEGMENT];
    if (value[PARAMETER_DEPTH])
        pipeline->depth = value[PARAMETER_DEPTH];
    if (pipeline->segment_bytes < SMALLEST_SEGMENT_BYTES || pipeline->segment_bytes > LARGEST_SEGMENT_BYTES)
        return error_set(error, "segment must be from %dB to %dMiB", SMALLEST_SEGMENT_BYTES,
                         LARGEST_SEGMENT_BYTES >> 20);
    pipeline->segment_bytes -= pipeline->segment_bytes % SMALLEST_SEGMENT_BYTES;
    return pipeline->depth <= GPU_DEPTH_CAPACITY ||
           error_set(error, "depth must be from 1 to %d", GPU_DEPTH_CAPACITY);
}

bool device_rule_resolve(enum collective collective, const struct choice *choice, struct device_rule *rule,
                         struct error *error)
{
    struct device_rule found = {.path = find_path(choice)};
    if (found.path == DEVICE_PATH_COUNT || !device_path_serves(found.path, collective))
        return error_set(error, "%s has no device algorithm '%s'; use one of: native, staged%s%s",
                         collective_name(collective), choice->algorithm,
                         device_path_serves(DEVICE_PIPELINED, collective) ? ", pipelined" : "",
                         device_path_serves(DEVICE_DIRECT, collective) ? ", direct" : "");
    if (!read_pipeline(choice, found.path >= DEVICE_PIPELINED, &found.pipeline, error))
        return false;
    *rule = found;
    return true;
}

bool device_rule_check(enum collective collective, const struct choice *choice, struct error *error)
{
    struct device_rule rule;
    return device_rule_resolve(collective, choice, &rule, error);
}

const char *device_rule_text(const struct choice *choice)
{
    return paths[find_path(choice)].text;
}
