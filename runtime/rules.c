#include "runtime/rules.h"

#include <stdlib.h>

enum { ANY_ALGORITHM = 1 << 30 }; /* beside the needs: some rule is not native */

static const struct rule native_rules[FALLBACK_COUNT] = {
#define X(name, text) {.up_to_bytes = SIZE_MAX, .native = true, .fallback = FALLBACK_##name},
    FALLBACKS(X)
#undef X
};

/* Counts one collective's rules, writes them unless `rules` is NULL, and adds their needs to `needs`. */
static size_t list_rules(const struct situation *situation, enum collective collective, struct rule *rules,
                         unsigned *needs)
{
    for (size_t count = 0, bytes = 0;; bytes++) {
        const struct decision decision = choose(situation, collective, bytes);
        const bool native = algorithm_is_native(decision.method.algorithm);
        bytes = decision.answer.up_to_bytes;
        if (rules)
            rules[count] = (struct rule){bytes, native, decision.fallback, decision.method};
        count++;
        *needs |= decision.method.algorithm->needs | (native ? 0 : ANY_ALGORITHM);
        if (bytes == SIZE_MAX)
            return count;
    }
}

bool rules_find_needs(const struct situation *situation, unsigned *needs)
{
    struct situation ideal = *situation;
    ideal.meets |= NEEDS_FOUND_AT_RUN_TIME;
    unsigned all = 0;
    for (enum collective collective = 0; collective < COLLECTIVE_COUNT; collective++)
        list_rules(&ideal, collective, NULL, &all);
    *needs = all & ~ANY_ALGORITHM;
    return all & ANY_ALGORITHM;
}

bool rules_build(struct rules *rules, const struct situation *situation)
{
    size_t count = 0;
    unsigned needs = 0;
    for (enum collective collective = 0; collective < COLLECTIVE_COUNT; collective++)
        count += list_rules(situation, collective, NULL, &needs);
    struct rule *next = malloc(count * sizeof *next);
    if (!next)
        return false;
    free(rules->storage);
    rules->storage = next;
    for (enum collective collective = 0; collective < COLLECTIVE_COUNT; collective++) {
        rules->of[collective] = next;
        next += list_rules(situation, collective, next, &needs);
    }
    return true;
}

void rules_replace(struct rules *rules, const struct method *method)
{
    rules->storage[rules->of[method->algorithm->collective] - rules->storage] =
        (struct rule){SIZE_MAX, algorithm_is_native(method->algorithm), FALLBACK_NONE, *method};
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
