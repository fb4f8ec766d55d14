#include "runtime/rules.h"

#include "algos/registry.h"

#include <stdlib.h>

enum { ACQUIRED_NEEDS = NEED_SHARED_MEMORY | NEED_SINGLE_COPY | NEED_TOPOLOGY };

#define NATIVE(reason) {.up_to_bytes = SIZE_MAX, .native = true, .fallback = reason},
static const struct rule native_rules[FALLBACK_COUNT] = {
    NATIVE(0) NATIVE(1) NATIVE(2) NATIVE(3) NATIVE(4) NATIVE(5) NATIVE(6) NATIVE(7) NATIVE(8) NATIVE(9)
        NATIVE(10) NATIVE(11) NATIVE(12) NATIVE(13) NATIVE(14)};
_Static_assert(FALLBACK_COUNT == 15, "every reason has a rule");

static struct rule rule_for(const struct method *method, unsigned meets)
{
    const unsigned unmet = method->algorithm->needs & ~meets;
    if (algorithm_is_native(method->algorithm))
        return native_rules[FALLBACK_NONE];
    if (!unmet)
        return (struct rule){.up_to_bytes = SIZE_MAX, .method = *method};
    return native_rules[unmet & ~ACQUIRED_NEEDS      ? FALLBACK_PLACEMENT
                        : unmet & NEED_SHARED_MEMORY ? FALLBACK_NO_SHARED_MEMORY
                        : unmet & NEED_SINGLE_COPY   ? FALLBACK_NO_SINGLE_COPY
                                                     : FALLBACK_NO_TOPOLOGY];
}

static size_t rule_count(const struct table_entry *entry)
{
    return entry ? entry->rule_count : 1;
}

static struct rule rule_from_table(const struct rule_source *source, const struct table_entry *entry,
                                   size_t index, enum collective collective, unsigned meets)
{
    if (!entry)
        return native_rules[source->without_rule];
    struct method method;
    struct error error;
    struct rule rule = method_resolve(collective, &entry->rules[index].choice, &method, &error)
                           ? rule_for(&method, meets)
                           : native_rules[FALLBACK_UNKNOWN_ALGORITHM];
    if (index + 1 < entry->rule_count)
        rule.up_to_bytes = entry->rules[index].up_to_bytes;
    return rule;
}

/* A forced algorithm that applies makes the first rule cover every size. */
static struct rule make_rule(const struct rule_source *source, const struct table_entry *entry, size_t index,
                             enum collective collective, unsigned meets)
{
    struct rule rule = rule_from_table(source, entry, index, collective, meets);
    if (source->forced && source->forced[collective].algorithm) {
        const struct rule forced = rule_for(&source->forced[collective], meets);
        if (forced.fallback == FALLBACK_NONE)
            return forced;
        rule.fallback = forced.fallback;
    }
    return rule;
}

bool rules_find_needs(const struct rule_source *source, const struct team *team, unsigned *needs)
{
    bool any = false;
    *needs = 0;
    for (enum collective collective = 0; collective < COLLECTIVE_COUNT; collective++) {
        const struct table_entry *entry =
            table_lookup_shape(source->table, MEMORY_HOST, collective, team->shape);
        for (size_t index = 0; index < rule_count(entry); index++) {
            const struct rule rule =
                make_rule(source, entry, index, collective, team->meets | ACQUIRED_NEEDS);
            any |= !rule.native;
            *needs |= rule.native ? 0 : rule.method.algorithm->needs;
        }
    }
    return any;
}

bool rules_build(struct rules *rules, const struct rule_source *source, const struct team *team)
{
    const struct table_entry *entries[COLLECTIVE_COUNT];
    size_t count = 0;
    for (enum collective collective = 0; collective < COLLECTIVE_COUNT; collective++) {
        entries[collective] = table_lookup_shape(source->table, MEMORY_HOST, collective, team->shape);
        count += rule_count(entries[collective]);
    }
    struct rule *rule = malloc(count * sizeof *rule);
    if (!rule)
        return false;
    free(rules->storage);
    rules->storage = rule;
    for (enum collective collective = 0; collective < COLLECTIVE_COUNT; collective++) {
        rules->of[collective] = rule;
        for (size_t index = 0; index < rule_count(entries[collective]); index++)
            *rule++ = make_rule(source, entries[collective], index, collective, team->meets);
    }
    return true;
}

void rules_replace(struct rules *rules, const struct method *method, const struct team *team)
{
    rules->storage[rules->of[method->algorithm->collective] - rules->storage] = rule_for(method, team->meets);
}

const struct rule *rules_native(enum fallback fallback)
{
    return &native_rules[fallback];
}

void rules_reset(struct rules *rules, enum fallback fallback)
{
    free(rules->storage);
    rules->storage = NULL;
    for (enum collective collective = 0; collective < COLLECTIVE_COUNT; collective++)
        rules->of[collective] = rules_native(fallback);
}
