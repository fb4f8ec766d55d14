#include "algos/choose.h"

#include "algos/registry.h"

static enum fallback fallback_for(unsigned unmet)
{
    return !unmet                             ? FALLBACK_NONE
           : unmet & ~NEEDS_FOUND_AT_RUN_TIME ? FALLBACK_PLACEMENT
           : unmet & NEED_SHARED_MEMORY       ? FALLBACK_NO_SHARED_MEMORY
           : unmet & NEED_SINGLE_COPY         ? FALLBACK_NO_SINGLE_COPY
                                              : FALLBACK_NO_TOPOLOGY;
}

static struct decision choose_by_table(const struct situation *situation, enum collective collective,
                                       size_t bytes)
{
    struct decision decision = {
        .method.algorithm = registry_native(collective),
        .answer = table_choose(situation->table, MEMORY_HOST, collective, situation->shape, bytes),
    };
    struct method method;
    struct error reported_on_loading;
    if (!decision.answer.rule) {
        decision.fallback = situation->without_rule;
    } else if (!method_resolve(collective, &decision.answer.rule->choice, &method, &reported_on_loading)) {
        decision.fallback = FALLBACK_UNKNOWN_ALGORITHM;
    } else {
        decision.unmet = method.algorithm->needs & ~situation->meets;
        decision.fallback = fallback_for(decision.unmet);
        if (!decision.unmet)
            decision.method = method;
    }
    return decision;
}

struct decision choose(const struct situation *situation, enum collective collective, size_t bytes)
{
    const struct method *forced = situation->forced ? &situation->forced[collective] : NULL;
    if (!forced || !forced->algorithm)
        return choose_by_table(situation, collective, bytes);
    const unsigned unmet = forced->algorithm->needs & ~situation->meets;
    if (!unmet)
        return (struct decision){.method = *forced, .answer.up_to_bytes = SIZE_MAX};
    struct decision decision = choose_by_table(situation, collective, bytes);
    decision.fallback = fallback_for(unmet);
    return decision;
}
