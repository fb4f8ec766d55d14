/* What all the communicators that descend from one set-up have in common: the world, the policy, and the
 * rules for each shape seen so far. Safe from any thread. */
#pragma once

#include "algos/rules.h"
#include "engine/world.h"
#include "runtime/policy.h"

struct rule_set {
    struct shape shape;
    unsigned meets;
    bool is_spread;
    struct rules *rules;
    struct rule_set *next;
};

struct context {
    struct world *world;
    const struct policy *policy;
    bool has_tool; /* see conditions.h */
    bool has_gpu;  /* this rank's buffers may be in one */
    struct gpus gpus;
    struct context *next; /* once it has no references */
    atomic_ulong references, next_serial;
    struct rule_set *_Atomic rule_sets;
};

/* Collective over `communicator`: takes the census, agrees on the settings, and sets the world up. Returns
 * one reference. Returns NULL on all ranks, with the reason, if there is nothing to serve or no means to. */
struct context *context_create(MPI_Comm communicator, bool threaded, enum fallback *reason);

/* Likewise with a given policy, for the tuner. */
struct context *context_create_with(MPI_Comm communicator, const struct policy *policy,
                                    const struct world_options *options, bool has_gpu);

void context_release(struct context *context);

/* The rules last as long as the context. Returns NULL when out of memory. */
const struct rules *context_rules(struct context *context, const struct group *group, unsigned meets);

/* A release never waits, so a context may outlast its last reference until other ranks have taken its
 * messages. This waits for that one, or for all if it is NULL. Call it only where the MPI ends, since all
 * ranks have completed their calls by then. */
void context_await_end(const struct context *context);
