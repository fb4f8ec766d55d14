/* Describes an algorithm: its name, parameters and restrictions are data. */
#pragma once

#include "algos/call.h"
#include "fabric/plan/plan.h"
#include "table/choice.h"
#include "table/table.h"

struct cost;
struct problem;
struct scale;
struct schedule;
struct shm;

/* What an algorithm needs of a communicator. All ranks provably see the same set. */
enum need {
    NEED_ONE_NODE = 1 << 0,
    NEED_SEVERAL_NODES = 1 << 1,
    NEED_SHARED_NODES = 1 << 2, /* some node holds more than one rank */
    NEED_POWER_OF_TWO = 1 << 3, /* ranks */
    NEED_SHARED_MEMORY = 1 << 4,
    NEED_SINGLE_COPY = 1 << 5,
    NEED_TOPOLOGY = 1 << 6,
    NEED_DEVICE_MEMORY = 1 << 7, /* some rank's buffer is in a GPU */
    NEED_GPU_ON_EVERY_NODE = 1 << 8,
};

enum trait {
    TRAIT_IN_PLACE = 1 << 0,     /* accepts input == output (see call.h) */
    TRAIT_RANK_ORDER = 1 << 1,   /* combines operands in rank order */
    TRAIT_FIXED_TREE = 1 << 2,   /* a generator that combines them as every shared-memory algorithm does */
    TRAIT_NATIVE_PHASE = 1 << 3, /* uses schedule_native_phase */
    TRAIT_READS_ALL = 1 << 4,    /* in shared memory, every rank reads every other's whole vector */
    TRAIT_ANY_ELEMENT = 1 << 5,  /* in shared memory, cuts between elements of any size that fits a line */
    TRAIT_POSTS = 1 << 6,        /* see algos/post/post.h */
    TRAIT_STREAMS = 1 << 7,      /* posts past the cache while its readers are far away */
    TRAIT_RELAYS =
        1 << 8, /* a generator whose messages depend on what it receives; see algos/relay/relay.h */
};

enum { PARAMETER_TRIAL_CAPACITY = 8 };

/* A zero preset means that the algorithm has no such parameter. */
struct parameter_range {
    size_t minimum, maximum, preset;
    size_t trials[PARAMETER_TRIAL_CAPACITY]; /* what the tuner tries, ascending, ended by zero */
};

/* An algorithm has `generate` if it passes messages, `run` if it uses shared memory alone, and TRAIT_POSTS
 * if it can be left between its start and its end. One for device memory that has none of these wraps the
 * host rule's algorithm. */
struct algorithm {
    enum collective collective;
    const char *name;
    struct parameter_range parameters[PARAMETER_COUNT];
    unsigned needs, traits;
    enum plan_kind plan; /* with NEED_TOPOLOGY: the exchange plan that it follows, or PLAN_SHIFT for none */
    /* The sizes at which the tuner races it; a zero upper end means no limit. It is correct at any size. */
    size_t race_from_bytes, race_to_bytes;
    int race_from_ranks; /* with fewer it is not raced at all */
    /* Another algorithm does the same while the cores share a cache, and adapts when they do not. */
    bool has_adaptive_twin;

    void (*generate)(struct schedule *schedule, const struct problem *problem);
    struct cost (*cost)(const struct scale *scale); /* of every generator for host memory */

    /* The node has at least two ranks, a sized call has a size above zero, and every parameter is filled in
     * and within its range. */
    void (*run)(struct shm *shm, const struct call *call, const struct parameters *parameters);
};

/* An algorithm with all its parameters filled in: a choice that is ready to run. */
struct method {
    const struct algorithm *algorithm;
    struct parameters parameters;
    size_t scratch_limit_bytes; /* see algos/cost/limits.h; 0 for the most */
    size_t piece_bytes;         /* a vector is cut into calls of at most this size; 0 if it is not */
};

enum { METHOD_MOST_SCRATCH_BYTES = 1 << 30 };

static inline size_t method_scratch_limit_bytes(const struct method *method)
{
    return method->scratch_limit_bytes ? method->scratch_limit_bytes : METHOD_MOST_SCRATCH_BYTES;
}

static inline bool algorithm_is_native(const struct algorithm *algorithm)
{
    return !algorithm->generate && !algorithm->run && !algorithm->needs;
}

/* Returns the method as a table spells it. */
struct choice method_choice(const struct method *method);

/* The needs that a placement meets by itself. */
unsigned needs_met_by(int ranks, struct shape shape);

/* One need in words that follow "needs": "all ranks on one node". */
const char *need_text(enum need need);
