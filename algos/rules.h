/* The chooser's decisions for one shape, worked out in advance for every collective and size. */
#pragma once

#include "algos/choose.h"

/* One of a list in ascending order of size, whose last rule has no upper limit. */
struct rule {
    size_t up_to_bytes;
    bool native;
    bool unannounced; /* native, and no other size goes through a channel; see team_announce */
    bool votes; /* a device rule that all ranks take or none, so they must first learn who has such buffers */
    enum fallback fallback;
    struct method method; /* not to be used when native */
};

struct rules {
    bool all_native[COLLECTIVE_COUNT]; /* at every size and for all operands */
    bool any_served, any_messages;
    const struct rule *of[OPERAND_CLASS_COUNT][COLLECTIVE_COUNT];
    const struct rule *of_node_phase[COLLECTIVE_COUNT];      /* on several nodes that hold several ranks */
    const struct rule *of_device[COLLECTIVE_BLOCKING_COUNT]; /* in a job with GPUs */
    size_t votes_from_bytes[COLLECTIVE_BLOCKING_COUNT]; /* likewise: the least size at which a device rule
                                                           votes */
    bool any_votes;
    const struct rule *of_sparse; /* for a sparse alltoallv; NULL if it is not told from the others */
    collective_set by_size_class; /* those whose ranks must agree on a size, since the rule depends on it */
    struct rule storage[];
};

/* Returns one allocation, for free(), or NULL when out of memory. */
struct rules *rules_create(const struct situation *situation);

/* Makes `rules`, which needs no storage, send every call to the MPI for this reason. */
void rules_make_native(struct rules *rules, enum fallback fallback);

/* Serves every size of one collective with `method`, whose needs must be met. */
void rules_replace(struct rules *rules, const struct method *method);

static inline const struct rule *rule_for_size(const struct rule *list, size_t bytes)
{
    while (bytes > list->up_to_bytes)
        list++;
    return list;
}

static inline const struct rule *rules_find(const struct rules *rules, enum collective collective,
                                            enum operand_class operands, size_t bytes)
{
    return rule_for_size(rules->of[operands][collective], bytes);
}
