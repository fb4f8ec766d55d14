/* The choices that a table's `device:` section can name. Uses neither MPI nor CUDA. */
#pragma once

#include "table/choice.h"
#include "table/collective.h"

enum device_path {
    DEVICE_NATIVE, /* the MPI's own collective on the device buffers; DEVICE_STAGED if it cannot take them */
    DEVICE_STAGED, /* whole buffers are copied around the host rule's collective */
    DEVICE_PIPELINED, /* the host rule's collective runs per segment, while other segments are copied */
    DEVICE_DIRECT,    /* a message-passing algorithm, each of whose messages is a pipelined transfer */
    DEVICE_PATH_COUNT
};

struct pipeline {
    size_t segment_bytes; /* a multiple of 64 */
    size_t depth;         /* at most GPU_DEPTH_CAPACITY */
};

struct device_rule {
    enum device_path path;
    struct pipeline pipeline;
};

/* The defaults for parameters that a rule leaves out. */
extern const struct pipeline device_preset_pipeline;

const char *device_path_name(enum device_path path);
bool device_path_serves(enum device_path path, enum collective collective);

/* The registry's algorithm that DEVICE_DIRECT runs, or NULL. */
const char *device_direct_algorithm(enum collective collective);

/* Validate a choice; the first also converts it to a rule. They fail, listing what is allowed, for an unknown
 * name or a parameter that does not apply or is out of range. */
bool device_rule_resolve(enum collective collective, const struct choice *choice, struct device_rule *rule,
                         struct error *error);
bool device_rule_check(enum collective collective, const struct choice *choice, struct error *error);

/* Describes a valid choice in a phrase. */
const char *device_rule_text(const struct choice *choice);
