#include "algos/choose.h"

#include "algos/registry.h"
#include "base/extremes.h"

static enum fallback fallback_for(unsigned unmet)
{
    return !unmet                             ? FALLBACK_NONE
           : unmet & ~NEEDS_FOUND_AT_RUN_TIME ? FALLBACK_PLACEMENT
           : unmet & NEED_SHARED_MEMORY       ? FALLBACK_NO_SHARED_MEMORY
           : unmet & NEED_SINGLE_COPY         ? FALLBACK_NO_SINGLE_COPY
                                              : FALLBACK_NO_TOPOLOGY;
}

/* Puts `wanted` in the decision, or what stands in for it. Returns false if nothing does. */
static bool apply(struct decision *decision, const struct method *wanted, unsigned meets,
                  enum operand_class operands)
{
    const struct algorithm *algorithm = wanted->algorithm;
    const unsigned unmet = algorithm->needs & ~meets;
    decision->fallback = fallback_for(unmet);
    decision->unmet = unmet;
    /* Without single copy an algorithm goes through the rings, and without shared memory node phases go by
     * messages. */
    if (!(unmet & ~NEED_SINGLE_COPY) ||
        (operands != OPERANDS_EXACT && unmet == NEED_SHARED_MEMORY && algorithm->generate))
        decision->method = *wanted;
    else if (operands != OPERANDS_EXACT && algorithm->run && decision->fallback == FALLBACK_NO_SHARED_MEMORY)
        decision->method = method_preset(algorithm->collective, "fixed_tree");
    else
        return false;
    return true;
}

static struct decision choose_by_table(const struct situation *situation, enum collective collective,
                                       size_t bytes, enum operand_class operands)
{
    const enum memory_kind kind =
        table_host_section(situation->table, situation->is_spread, collective, situation->shape);
    struct decision decision = {
        .method.algorithm = registry_native(collective),
        .answer = table_choose(situation->table, kind, collective, situation->shape, bytes),
    };
    struct method method;
    struct error reported_on_loading;
    if (!decision.answer.rule)
        decision.fallback = situation->without_rule;
    else if (!method_resolve(collective, &decision.answer.rule->choice, &method, &reported_on_loading))
        decision.fallback = FALLBACK_UNKNOWN_ALGORITHM;
    else
        apply(&decision, &method, situation->meets, operands);
    return decision;
}

static struct decision choose_as_asked(const struct situation *situation, enum collective collective,
                                       size_t bytes, enum operand_class operands)
{
    const struct method *forced = situation->forced ? &situation->forced[collective] : NULL;
    if (!forced || !forced->algorithm)
        return choose_by_table(situation, collective, bytes, operands);
    struct decision by_force = {.answer.up_to_bytes = SIZE_MAX};
    if (apply(&by_force, forced, situation->meets, operands))
        return by_force;
    struct decision decision = choose_by_table(situation, collective, bytes, operands);
    decision.fallback = by_force.fallback;
    return decision;
}

/* Untuned choices, for where the table names no algorithm that evaluates the fixed tree. */
static void choose_fixed_tree(struct decision *decision, const struct situation *situation,
                              enum collective collective, size_t bytes, enum operand_class operands)
{
    enum { SHORT_BYTES = 1 << 10, MIDDLING_BYTES = 16 << 10, FEW_RANKS = 8 };
    const unsigned needs = NEED_ONE_NODE | NEED_SHARED_MEMORY;
    decision->fallback = FALLBACK_NONE;
    if ((situation->meets & needs) != needs || operands == OPERANDS_WIDE) {
        decision->method = method_preset(collective, "fixed_tree");
        return;
    }
    const char *name = bytes <= SHORT_BYTES ? "shm_inline" : "shm_streamed";
    if (collective == COLLECTIVE_ALLREDUCE && bytes > MIDDLING_BYTES)
        name = "shm_sliced_streamed";
    else if (collective == COLLECTIVE_ALLREDUCE && situation->shape.ppn > FEW_RANKS)
        name = "shm_tree";
    decision->method = method_preset(collective, name);
    if (bytes <= MIDDLING_BYTES)
        decision->answer.up_to_bytes =
            least_of(decision->answer.up_to_bytes, bytes <= SHORT_BYTES ? SHORT_BYTES : MIDDLING_BYTES);
}

static bool evaluates_fixed_tree(const struct decision *decision, enum operand_class operands)
{
    const struct algorithm *algorithm = decision->method.algorithm;
    return algorithm->traits & TRAIT_FIXED_TREE || (algorithm->run && operands != OPERANDS_WIDE);
}

/* The rows and the columns of a process grid must round alike, though one kind is packed and the other
 * spread. */
static void round_as_if_packed(struct decision *decision, struct situation situation,
                               enum collective collective, size_t bytes, enum operand_class operands)
{
    situation.is_spread = false;
    const struct decision packed = choose_as_asked(&situation, collective, bytes, operands);
    const size_t last_bytes = least_of(decision->answer.up_to_bytes, packed.answer.up_to_bytes);
    if (!evaluates_fixed_tree(decision, operands) || !evaluates_fixed_tree(&packed, operands))
        *decision = packed;
    decision->answer.up_to_bytes = last_bytes;
}

struct decision choose(const struct situation *situation, enum collective collective, size_t bytes,
                       enum operand_class operands)
{
    struct decision decision = choose_as_asked(situation, collective, bytes, operands);
    if (operands == OPERANDS_EXACT)
        return decision;
    if (situation->is_spread)
        round_as_if_packed(&decision, *situation, collective, bytes, operands);
    if (situation->reproducible && !evaluates_fixed_tree(&decision, operands))
        choose_fixed_tree(&decision, situation, collective, bytes, operands);
    return decision;
}

static void choose_node_preset(struct decision *decision, enum collective collective, int ranks, size_t bytes)
{
    enum { SHORT_BYTES = 256, MIDDLING_BYTES = 16 << 10 };
    const char *name = collective == COLLECTIVE_BARRIER ? "shm_dissemination"
                       : bytes <= SHORT_BYTES           ? "shm_inline"
                       : collective == COLLECTIVE_REDUCE && bytes > MIDDLING_BYTES && ranks > 2
                           ? "shm_sliced"
                           : "shm_chunked";
    const size_t last_bytes = bytes <= SHORT_BYTES      ? SHORT_BYTES
                              : bytes <= MIDDLING_BYTES ? MIDDLING_BYTES
                                                        : SIZE_MAX;
    *decision = (struct decision){method_preset(collective, name),
                                  .answer.up_to_bytes = least_of(decision->answer.up_to_bytes, last_bytes)};
}

struct decision choose_node_phase(const struct situation *situation, enum collective collective, size_t bytes)
{
    struct situation node = *situation;
    node.shape.nodes = 1;
    node.meets = NEED_ONE_NODE | NEED_SHARED_MEMORY | (situation->meets & NEED_SINGLE_COPY);
    struct decision decision = choose_as_asked(&node, collective, bytes, OPERANDS_EXACT);
    if (!decision.method.algorithm->run)
        decision = choose_by_table(&node, collective, bytes, OPERANDS_EXACT);
    if (!decision.method.algorithm->run)
        choose_node_preset(&decision, collective, node.shape.ppn, bytes);
    return decision;
}
