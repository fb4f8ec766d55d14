/* A policy's rules, pruned once to what applies to one communicator. */
#pragma once

#include "engine/team.h"
#include "runtime/fallback.h"

/* One of a list in ascending order of size, whose last has no upper limit. */
struct rule {
    size_t up_to_bytes;
    bool native;
    enum fallback fallback;
    struct method method; /* has no algorithm when native */
};

struct rules {
    const struct rule *of[COLLECTIVE_COUNT];
    struct rule *storage;
};

/* Where rules come from. `forced` has an entry for each collective, or is NULL. */
struct rule_source {
    const struct table *table;
    const struct method *forced;
    enum fallback without_rule;
};

/* What to ask team_equip for. False if no algorithm of Tutti's applies to the placement at all. */
bool rules_find_needs(const struct rule_source *source, const struct team *team, unsigned *needs);

/* Replaces `rules`, which may be zeroed. False, leaving them, when out of memory. */
bool rules_build(struct rules *rules, const struct rule_source *source, const struct team *team);

/* Makes built rules serve every size of one collective with `method`. */
void rules_replace(struct rules *rules, const struct method *method, const struct team *team);

/* Frees the storage; everything then goes native for this reason. */
void rules_reset(struct rules *rules, enum fallback fallback);

/* A list that goes native at every size, for this reason. */
const struct rule *rules_native(enum fallback fallback);

static inline const struct rule *rules_find(const struct rule *rule, size_t bytes)
{
    while (bytes > rule->up_to_bytes)
        rule++;
    return rule;
}
