/* What the shared-memory algorithms that follow the node's hierarchy have in common. They come in two kinds:
 * for short data each group has one value (share.h), and for longer data each member has a slice of it
 * (slices.h). */
#pragma once

#include "algos/shm/combiner.h"
#include "algos/shm/entry.h"
#include "algos/shm/hierarchy.h"

/* As a root: every member gets the result. */
enum { LEVELS_ALL = -1 };

/* The longest post in cache lines, and the two buffers of that length that follow a combiner's slots for it.
 */
enum { LEVELS_INLINE_BYTES = WORKSPACE_WORK_BYTES / COMBINER_SLOTS / 2 };

static inline char *levels_buffer(int index)
{
    return workspace_get()->work + (size_t)(COMBINER_SLOTS + index) * LEVELS_INLINE_BYTES;
}

static inline size_t levels_inline_limit(const struct shm *shm)
{
    return least_of(shm->inline_part_bytes * (size_t)shm->ranks, LEVELS_INLINE_BYTES);
}

/* The longest chunk, of whole elements, of which `count` fit in `bytes`. */
static inline size_t levels_chunk_bytes(size_t bytes, int count)
{
    return bytes / (size_t)count & -sizeof(uint64_t);
}

static inline const struct hierarchy *levels_hierarchy(const struct shm *shm, const struct call *call,
                                                       const struct parameters *parameters)
{
    return hierarchy_of(shm, parameters->value[PARAMETER_RADIX],
                        call->reduction && call->reduction->operands != OPERANDS_EXACT);
}

/* Starts to combine one operand per child of this member's group at that level. There are at least two. */
static inline void levels_combine_start(struct combiner *combiner, const struct hierarchy *hierarchy,
                                        int level, const struct reduction *reduction, char *result,
                                        size_t bytes)
{
    const struct level *groups = &hierarchy->levels[level];
    combiner_start(combiner, reduction, result, bytes,
                   hierarchy->is_aligned
                       ? level_size(groups, groups->own)
                       : groups->first_children[groups->own + 1] - groups->first_children[groups->own]);
}

static inline void levels_combine_add(struct combiner *combiner, const struct hierarchy *hierarchy, int level,
                                      int child, const char *operand)
{
    combiner_add_subtree(combiner, operand,
                         hierarchy->is_aligned ? (unsigned)level_size(&hierarchy->levels[level - 1], child)
                                               : 1);
}

/* Varying blocks travel padded to the longest. Returns that length, or 0 if the padding would outweigh the
 * data. */
static inline size_t levels_padded_bytes(const struct shm *shm, const struct block *blocks, size_t bytes)
{
    size_t longest_bytes = 0, total_bytes = 0;
    for (int rank = 0; blocks && rank < shm->ranks; rank++) {
        longest_bytes = most_of(longest_bytes, blocks[rank].bytes);
        total_bytes += blocks[rank].bytes;
    }
    return !blocks                                                                    ? bytes
           : longest_bytes <= 2 * total_bytes / (size_t)shm->ranks + sizeof(uint64_t) ? longest_bytes
                                                                                      : 0;
}

// clang-format off
#define LEVELS_ENTRY(text) .name = text, .needs = SHM_NEEDS, .race_from_ranks = 4, \
    .parameters[PARAMETER_RADIX] = {2, 1 << HIERARCHY_RADIX_BITS, 32, {8, 32}}
#define LEVELS_SHORT_ENTRY LEVELS_ENTRY("shm_levels"), .race_to_bytes = 1 << 10
#define LEVELS_INLINE_ENTRY(from_bytes, to_bytes) LEVELS_ENTRY("shm_levels_inline"), \
    .race_from_bytes = from_bytes, .race_to_bytes = to_bytes
#define LEVELS_CHUNKED_ENTRY(from_bytes) LEVELS_ENTRY("shm_levels_chunked"), .race_from_bytes = from_bytes, \
    .parameters[PARAMETER_CHUNK] = {SHM_LINE_BYTES, 128 << 10, 128 << 10, {16 << 10, 128 << 10}}
// clang-format on
