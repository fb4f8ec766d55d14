/* Combines operands, which come in rank order, by the fixed tree: neighbours first, then neighbouring pairs,
 * and so on, with lower ranks on the left. The expression depends only on the number of operands. Every
 * shared-memory reduction evaluates it, and so does algos/patterns/fixed_tree.h over messages. */
#pragma once

#include "algos/shm/medium.h"

/* A stack of partial results, and room for one more, for up to ARENA_RANK_LIMIT operands. */
enum { COMBINER_SLOTS = 16 };

struct combiner {
    const struct reduction *reduction;
    char *result, *slots;
    size_t bytes, slot_bytes;
    unsigned added, count, depth;
    const char *stack[COMBINER_SLOTS];
};

/* The longest vector that a combiner takes. Two operands need only three slots. */
static inline size_t combiner_limit_bytes(const struct shm *shm)
{
    return shm->ranks == 2 ? SHM_CHUNK_BYTES : WORKSPACE_WORK_BYTES / COMBINER_SLOTS;
}

SHM_BODY size_t combiner_chunk_bytes(const struct shm_medium *medium, const struct shm *shm,
                                     bool part_for_each, const struct call *call,
                                     const struct parameters *parameters)
{
    const size_t bytes = medium_chunk_bytes(medium, shm, part_for_each, parameters);
    if (medium->is_one_line)
        return bytes;
    const size_t limited_bytes = least_of(bytes, combiner_limit_bytes(shm));
    return call->reduction->operands < OPERANDS_WIDE
               ? limited_bytes
               : whole_elements(limited_bytes, call->reduction->element_bytes);
}

/* The widest element that the algorithms with TRAIT_ANY_ELEMENT take as plain data. */
static inline size_t combiner_widest_element_bytes(const struct shm *shm)
{
    return least_of(bulk_part_limit(shm, true), combiner_limit_bytes(shm));
}

/* Room for a result that has no place in the output. A combiner leaves it alone. */
static inline char *combiner_spare(void)
{
    return workspace_get()->work;
}

/* There are at least two operands. Only the last step writes `result`, so it may be one of them. */
static inline void combiner_start(struct combiner *combiner, const struct reduction *reduction, char *result,
                                  size_t bytes, int count)
{
    combiner->reduction = reduction;
    combiner->result = result;
    combiner->bytes = bytes;
    combiner->slot_bytes = (bytes + SHM_LINE_BYTES - 1) & -(size_t)SHM_LINE_BYTES;
    combiner->slots = combiner_spare() + combiner->slot_bytes;
    combiner->added = combiner->depth = 0;
    combiner->count = (unsigned)count;
}

/* Where the next operand may be put, if it needs a place. */
static inline char *combiner_room(const struct combiner *combiner)
{
    return combiner->slots + combiner->depth * combiner->slot_bytes;
}

/* Adds a subtree's result in place of its `span` operands. */
static inline void combiner_add_subtree(struct combiner *combiner, const char *operand, unsigned span)
{
    const bool is_last = (combiner->added += span) == combiner->count;
    for (unsigned merges = is_last ? combiner->depth
                                   : (unsigned)(__builtin_ctz(combiner->added) - __builtin_ctz(span));
         merges > 0; merges--) {
        // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): each merge has a subtree on the stack
        const char *left = combiner->stack[--combiner->depth];
        char *target = is_last && !combiner->depth ? combiner->result : combiner_room(combiner);
        reduction_combine(combiner->reduction, target, left, operand, combiner->bytes);
        operand = target;
    }
    combiner->stack[combiner->depth++] = operand;
}

static inline void combiner_add(struct combiner *combiner, const char *operand)
{
    combiner_add_subtree(combiner, operand, 1);
}
