#include "algos/rules.h"

#include "base/extremes.h"

#include <stdlib.h>
#include <string.h>

static const struct rule native_rules[FALLBACK_COUNT] = {
#define X(name, text)                                                                                        \
    {.up_to_bytes = SIZE_MAX, .native = true, .unannounced = true, .fallback = FALLBACK_##name},
    FALLBACKS(X)
#undef X
};

/* A collective has a list of rules per class of operands, and then these. */
enum { NODE_PHASE_LIST = OPERAND_CLASS_COUNT, SPARSE_LIST, DEVICE_LIST, LIST_COUNT };

static bool has_list(const struct situation *situation, enum collective collective, int kind)
{
    if (kind == DEVICE_LIST)
        return situation->gpus.on_any_rank && collective_has_device_rules(collective);
    if (kind == SPARSE_LIST)
        return table_tells_sparse(situation->table, collective, situation->shape);
    if (kind == NODE_PHASE_LIST)
        return situation->shape.nodes > 1 && situation->shape.ppn > 1 && collective_is_node_phase(collective);
    return kind == OPERANDS_EXACT || collective_traits[collective].reduces;
}

/* Counts one list's rules, and writes them unless `list` is NULL. */
static size_t make_list(const struct situation *situation, enum collective collective, int kind,
                        struct rule *list)
{
    struct situation sparse = *situation;
    sparse.is_sparse = true;
    for (size_t count = 0, bytes = 0;; bytes++) {
        const struct decision decision =
            kind == NODE_PHASE_LIST ? choose_node_phase(situation, collective, bytes)
            : kind == DEVICE_LIST   ? choose_for_device(situation, collective, bytes)
            : kind == SPARSE_LIST   ? choose(&sparse, collective, bytes, OPERANDS_EXACT)
                                    : choose(situation, collective, bytes, kind);
        bytes = decision.answer.up_to_bytes;
        if (list)
            list[count] = (struct rule){bytes, algorithm_is_native(decision.method.algorithm),
                                        .fallback = decision.fallback, decision.method};
        count++;
        if (bytes == SIZE_MAX)
            return count;
    }
}

static void survey_list(struct rules *rules, const struct situation *situation, enum collective collective,
                        struct rule *list, size_t count)
{
    const unsigned has_channel = NEED_ONE_NODE | NEED_SHARED_MEMORY;
    bool any_served = false;
    for (const struct rule *rule = list; rule < list + count; rule++) {
        any_served |= !rule->native;
        rules->any_messages |= rule->method.algorithm->generate != NULL;
    }
    for (struct rule *rule = list; rule < list + count; rule++)
        rule->unannounced = rule->native && !(any_served && collective_traits[collective].sized &&
                                              (situation->meets & has_channel) == has_channel);
    rules->any_served |= any_served;
    rules->all_native[collective] &= !any_served;
}

static bool has_one_method(const struct rule *list, const struct method *method)
{
    for (; memcmp(&list->method, method, sizeof *method) == 0; list++)
        if (list->up_to_bytes == SIZE_MAX)
            return true;
    return false;
}

/* A size class can lag behind the calls, and relaying the longer blocks of those can cost several times as
 * much as sending them straight. */
static void relay_within_classes(struct rules *rules, const struct rule *list)
{
    enum { SHORT_BYTES = 256 }; /* up to which relaying pays under any rule */
    for (struct rule *rule = rules->storage + (list - rules->storage);; rule++) {
        size_t *eager = &rule->method.parameters.value[PARAMETER_EAGER];
        if (rule->method.algorithm->traits & TRAIT_RELAYS)
            *eager = least_of(*eager, most_of(rule->up_to_bytes, SHORT_BYTES));
        if (rule->up_to_bytes == SIZE_MAX)
            return;
    }
}

static void find_size_classes(struct rules *rules, enum collective collective)
{
    const struct rule *list = rules->of[OPERANDS_EXACT][collective];
    const bool has_sparse = collective == COLLECTIVE_ALLTOALLV && rules->of_sparse;
    if (!collective_traits[collective].has_size_classes ||
        (has_one_method(list, &list->method) &&
         (!has_sparse || has_one_method(rules->of_sparse, &list->method))))
        return;
    rules->by_size_class |= collective_bit(collective);
    relay_within_classes(rules, list);
    if (has_sparse)
        relay_within_classes(rules, rules->of_sparse);
}

/* Staging changes no message. Nor does `native` where the host rules are native too. An empty call has no
 * vote, since some ranks may skip it. */
static void survey_device_list(struct rules *rules, enum collective collective, struct rule *list,
                               size_t count)
{
    for (struct rule *rule = list + count; rule-- > list;) {
        rule->votes = rule->native ? !rules->all_native[collective]
                                   : rule->method.algorithm->needs & NEED_GPU_ON_EVERY_NODE;
        if (rule->votes)
            rules->votes_from_bytes[collective] =
                rule > list ? rule[-1].up_to_bytes + 1 : collective_traits[collective].sized;
        rules->any_votes |= rule->votes;
    }
    rules->of_device[collective] = list;
}

struct rules *rules_create(const struct situation *situation)
{
    size_t count = 0;
    for (enum collective collective = 0; collective < COLLECTIVE_COUNT; collective++)
        for (int kind = 0; kind < LIST_COUNT; kind++)
            count += has_list(situation, collective, kind) ? make_list(situation, collective, kind, NULL) : 0;
    struct rules *rules = malloc(sizeof *rules + count * sizeof *rules->storage);
    if (!rules)
        return NULL;
    rules_make_native(rules, FALLBACK_OPERATION);
    struct rule *next = rules->storage;
    for (enum collective collective = 0; collective < COLLECTIVE_COUNT; collective++)
        for (int kind = 0; kind < LIST_COUNT; kind++) {
            if (!has_list(situation, collective, kind))
                continue;
            count = make_list(situation, collective, kind, next);
            if (kind == DEVICE_LIST) {
                survey_device_list(rules, collective, next, count);
            } else if (kind == NODE_PHASE_LIST) {
                rules->of_node_phase[collective] = next;
            } else {
                survey_list(rules, situation, collective, next, count);
                *(kind == SPARSE_LIST ? &rules->of_sparse : &rules->of[kind][collective]) = next;
            }
            next += count;
        }
    for (enum collective collective = 0; collective < COLLECTIVE_BLOCKING_COUNT; collective++)
        find_size_classes(rules, collective);
    return rules;
}

void rules_make_native(struct rules *rules, enum fallback fallback)
{
    rules->any_served = rules->any_messages = rules->any_votes = false;
    rules->of_sparse = NULL;
    rules->by_size_class = 0;
    for (enum collective collective = 0; collective < COLLECTIVE_BLOCKING_COUNT; collective++) {
        rules->of_device[collective] = NULL;
        rules->votes_from_bytes[collective] = SIZE_MAX;
    }
    for (enum collective collective = 0; collective < COLLECTIVE_COUNT; collective++) {
        rules->all_native[collective] = true;
        for (enum operand_class operands = 0; operands < OPERAND_CLASS_COUNT; operands++)
            rules->of[operands][collective] = &native_rules[fallback];
    }
}

void rules_replace(struct rules *rules, const struct method *method)
{
    const enum collective collective = method->algorithm->collective;
    const bool native = algorithm_is_native(method->algorithm);
    const struct rule rule = {SIZE_MAX, native, native, .method = *method};
    rules->all_native[collective] = rule.native;
    rules->by_size_class &= ~collective_bit(collective);
    rules->storage[rules->of[OPERANDS_EXACT][collective] - rules->storage] = rule;
    if (collective_traits[collective].reduces)
        rules->storage[rules->of[OPERANDS_ROUNDING][collective] - rules->storage] = rule;
}
