#include "algos/choose.h"

#include "algos/cost/limits.h"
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
        decision->method = method_of_fixed_tree(algorithm->collective);
    else
        return false;
    return true;
}

static struct decision choose_by_table(const struct situation *situation, enum collective collective,
                                       size_t bytes, enum operand_class operands)
{
    const enum section kind =
        situation->is_sparse
            ? SECTION_SPARSE
            : table_host_section(situation->table, situation->is_spread, collective, situation->shape);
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

struct method choose_any_element(enum collective collective, int ranks, size_t bytes, size_t *up_to_bytes)
{
    enum { SHORT_BYTES = 1 << 10, MIDDLING_BYTES = 16 << 10, FEW_RANKS = 8 };
    const char *name = bytes <= SHORT_BYTES ? "shm_inline" : "shm_streamed";
    if (collective == COLLECTIVE_ALLREDUCE && bytes > MIDDLING_BYTES)
        name = "shm_sliced_streamed";
    else if (collective == COLLECTIVE_ALLREDUCE && ranks > FEW_RANKS)
        name = "shm_tree";
    if (bytes <= MIDDLING_BYTES)
        *up_to_bytes = least_of(*up_to_bytes, bytes <= SHORT_BYTES ? SHORT_BYTES : MIDDLING_BYTES);
    return method_preset(collective, name);
}

/* Untuned choices, for where the table names no algorithm that evaluates the fixed tree. */
static void choose_fixed_tree(struct decision *decision, const struct situation *situation,
                              enum collective collective, size_t bytes)
{
    const unsigned needs = NEED_ONE_NODE | NEED_SHARED_MEMORY;
    const bool shares_memory = (situation->meets & needs) == needs;
    if (!collective_is_blocking(collective) && !shares_memory)
        return;
    decision->fallback = FALLBACK_NONE;
    decision->method = !collective_is_blocking(collective) ? method_preset(collective, "shm_posted")
                       : shares_memory ? choose_any_element(collective, situation->shape.ppn, bytes,
                                                            &decision->answer.up_to_bytes)
                                       : method_of_fixed_tree(collective);
}

static bool evaluates_fixed_tree(const struct decision *decision)
{
    const struct algorithm *algorithm = decision->method.algorithm;
    return algorithm->traits & (TRAIT_FIXED_TREE | TRAIT_POSTS) || algorithm->run;
}

static bool takes_operands(const struct algorithm *algorithm, enum operand_class operands)
{
    if (algorithm->run)
        return operands < OPERANDS_WIDE || algorithm->traits & TRAIT_ANY_ELEMENT;
    return !algorithm->generate || operands != OPERANDS_ORDERED || algorithm->traits & TRAIT_RANK_ORDER;
}

/* The rows and the columns of a process grid must round alike, though one kind is packed and the other
 * spread. */
static void round_as_if_packed(struct decision *decision, struct situation situation,
                               enum collective collective, size_t bytes, enum operand_class operands)
{
    situation.is_spread = false;
    const struct decision packed = choose_as_asked(&situation, collective, bytes, operands);
    const size_t last_bytes = least_of(decision->answer.up_to_bytes, packed.answer.up_to_bytes);
    if (!evaluates_fixed_tree(decision) || !evaluates_fixed_tree(&packed))
        *decision = packed;
    decision->answer.up_to_bytes = last_bytes;
}

/* Where Tutti serves both forms of a call, they must give the same bits. */
static void round_as_if_blocking(struct decision *decision, const struct situation *situation,
                                 enum collective collective, size_t bytes, enum operand_class operands)
{
    const struct decision blocking = choose(situation, collective_blocking(collective), bytes, operands);
    decision->answer.up_to_bytes = least_of(decision->answer.up_to_bytes, blocking.answer.up_to_bytes);
    if (algorithm_is_native(blocking.method.algorithm) || evaluates_fixed_tree(&blocking))
        return;
    decision->method = (struct method){.algorithm = registry_native(collective)};
    decision->fallback = FALLBACK_OTHER_ORDER;
}

static struct decision choose_for_operands(const struct situation *situation, enum collective collective,
                                           size_t bytes, enum operand_class operands)
{
    struct decision decision = choose_as_asked(situation, collective, bytes, operands);
    if (operands == OPERANDS_EXACT)
        return decision;
    if (situation->is_spread)
        round_as_if_packed(&decision, *situation, collective, bytes, operands);
    if ((situation->reproducible && !evaluates_fixed_tree(&decision)) ||
        !takes_operands(decision.method.algorithm, operands))
        choose_fixed_tree(&decision, situation, collective, bytes);
    if (decision.method.algorithm->traits & TRAIT_POSTS)
        round_as_if_blocking(&decision, situation, collective, bytes, operands);
    return decision;
}

/* A promise about rounding comes before the cap. */
struct decision choose(const struct situation *situation, enum collective collective, size_t bytes,
                       enum operand_class operands)
{
    struct decision decision = choose_for_operands(situation, collective, bytes, operands);
    const size_t cap_bytes = situation->table->memory_bytes;
    decision.answer.up_to_bytes =
        limits_last_bytes(&decision.method, situation->shape, bytes, decision.answer.up_to_bytes, cap_bytes);
    if (!limits_apply(&decision.method, situation->shape, bytes, cap_bytes) &&
        !(situation->reproducible && operands != OPERANDS_EXACT)) {
        decision.method = (struct method){.algorithm = registry_native(collective)};
        decision.fallback = FALLBACK_TOO_LARGE;
    }
    return decision;
}

struct decision choose_for_device(const struct situation *situation, enum collective collective, size_t bytes)
{
    struct decision decision = {
        .method.algorithm = registry_native(collective),
        .answer = table_choose(situation->table, SECTION_DEVICE, collective, situation->shape, bytes)};
    struct method method;
    struct error reported_on_loading;
    if (decision.answer.rule && method_resolve_for(SECTION_DEVICE, collective, &decision.answer.rule->choice,
                                                   &method, &reported_on_loading))
        apply(&decision, &method,
              NEED_DEVICE_MEMORY | (situation->gpus.on_every_rank ? NEED_GPU_ON_EVERY_NODE : 0),
              OPERANDS_EXACT);
    const bool may_go_native =
        situation->gpus.mpi_takes_them && !(situation->reproducible && collective_traits[collective].reduces);
    if (algorithm_is_native(decision.method.algorithm) && !may_go_native)
        decision.method = method_preset(collective, "staged");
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
