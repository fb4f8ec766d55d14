/* The chooser's decisions for one communicator, worked out in advance for every collective and size. */
#pragma once

#include "algos/choose.h"

/* One of a list in ascending order of size, whose last rule has no upper limit. */
struct rule {
    size_t up_to_bytes;
    bool native;
    enum fallback fallback;
    struct method method; /* not to be used when native */
};

struct rules {
    const struct rule *of[COLLECTIVE_COUNT];
    struct rule *storage;
};

/* Collects what the algorithms would need if the machine offered everything. Returns false if every call
 * would go native even then. */
bool rules_find_needs(const struct situation *situation, unsigned *needs);

/* Replaces `rules`, which may be zeroed. Returns false, and leaves them as they were, when out of memory. */
bool rules_build(struct rules *rules, const struct situation *situation);

/* Makes built rules serve every size of one collective with `method`, whose needs must be met. */
void rules_replace(struct rules *rules, const struct method *method);

/* Frees the rules. Every call then goes native, for this reason. */
void rules_reset(struct rules *rules, enum fallback fallback);

/* Returns a list that goes native at every size, for this reason. */
const struct rule *rules_native(enum fallback fallback);

static inline const struct rule *rules_find(const struct rule *rule, size_t bytes)
{
    while (bytes > rule->up_to_bytes)
        rule++;
    return rule;
}
