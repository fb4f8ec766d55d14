/* How a round's parts are filled and read. Each shared-memory algorithm is written once over a medium; those
 * here are constants, so that the compiler makes a straight-line version for each.
 *
 *   inline_medium   every cache line carries its own sequence number, so a short message costs one line
 * transfer bulk_medium     plain bytes, then one sequence number: two transfers before the first byte, then
 * full speed stream_medium   the same, written past the cache while the readers are far away bypass_medium
 * the same, and the output is written past the cache too */
#pragma once

#include "algos/shm/copy.h"
#include "algos/shm/round.h"
#include "table/choice.h"

struct shm_medium {
    /* The longest part of a round with one part, or with one for each rank. A multiple of 8. */
    size_t (*part_limit)(const struct shm *shm, bool part_for_each);
    void (*open)(struct shm_round *round, struct shm *shm, int parts, size_t part_bytes);
    void (*put)(const struct shm_round *round, int part, const char *source, size_t bytes);
    void (*get)(const struct shm_round *round, int owner, int part, char *target, size_t bytes);
    /* The part's bytes, valid until the round closes or the second view after this one. */
    const char *(*view)(const struct shm_round *round, int owner, int part, size_t bytes);
    bool bypasses; /* whether a rank's own block, too, goes to the output past the cache */
};

/* For an algorithm's body, and for the `run` function that gives it a constant medium. */
#define SHM_BODY static inline __attribute__((always_inline))
#define SHM_RUN static __attribute__((flatten, noinline))

/* What is left of a block from `offset` on, up to a chunk. */
static inline size_t piece_bytes(size_t block_bytes, size_t offset, size_t chunk_bytes)
{
    return offset < block_bytes ? least_of(block_bytes - offset, chunk_bytes) : 0;
}

/* The chunk parameter as far as the medium allows, cut so that no element is split. For a medium of one line
 * the result is a constant. */
SHM_BODY size_t medium_chunk_bytes(const struct shm_medium *medium, const struct shm *shm, bool part_for_each,
                                   const struct parameters *parameters)
{
    const size_t wanted = parameters->value[PARAMETER_CHUNK] & -sizeof(uint64_t);
    const size_t limit = medium->part_limit(shm, part_for_each);
    return wanted && limit > SHM_LINE_PAYLOAD_BYTES ? least_of(wanted, limit) : limit;
}

/* Copies a piece of this rank's own block from the input to the output. */
SHM_BODY void medium_keep(const struct shm_medium *medium, char *target, const char *source, size_t bytes)
{
    if (target != source)
        (medium->bypasses ? copy_streaming : copy_bytes)(target, source, bytes);
}

static inline size_t inline_part_limit(const struct shm *shm, bool part_for_each)
{
    return least_of(shm->inline_part_bytes * (part_for_each ? 1 : (size_t)shm->ranks), SHM_INLINE_BYTES);
}

static inline size_t inline_lines(size_t bytes)
{
    return (bytes + SHM_LINE_PAYLOAD_BYTES - 1) / SHM_LINE_PAYLOAD_BYTES;
}

static inline void inline_open(struct shm_round *round, struct shm *shm, int parts, size_t part_bytes)
{
    round_open(round, shm, parts, inline_lines(part_bytes), 0);
}

static inline void inline_put(const struct shm_round *round, int part, const char *source, size_t bytes)
{
    struct shm_line *line = round_own_part(round, SHM_LINES, part);
    for (; bytes > SHM_LINE_PAYLOAD_BYTES;
         bytes -= SHM_LINE_PAYLOAD_BYTES, source += SHM_LINE_PAYLOAD_BYTES) {
        memcpy(line->payload, source, SHM_LINE_PAYLOAD_BYTES);
        round_publish(round, line++);
    }
    copy_short(line->payload, source, bytes);
    round_publish(round, line);
}

static inline void inline_get(const struct shm_round *round, int owner, int part, char *target, size_t bytes)
{
    const struct shm_line *line = round_part(round, SHM_LINES, owner, part);
    /* Asked for before the first has come, the other lines would only be pulled away from their writer. */
    if (bytes > SHM_LINE_PAYLOAD_BYTES)
        round_await(round, line);
    for (size_t later = 1; later * SHM_LINE_PAYLOAD_BYTES < bytes; later++)
        __builtin_prefetch(line + later);
    for (; bytes > SHM_LINE_PAYLOAD_BYTES; bytes -= SHM_LINE_PAYLOAD_BYTES, target += SHM_LINE_PAYLOAD_BYTES)
        memcpy(target, round_await(round, line++), SHM_LINE_PAYLOAD_BYTES);
    copy_short(target, round_await(round, line), bytes);
}

static inline const char *inline_view(const struct shm_round *round, int owner, int part, size_t bytes)
{
    if (bytes <= SHM_LINE_PAYLOAD_BYTES)
        return round_await(round, round_part(round, SHM_LINES, owner, part));
    char *unpacked = round->shm->unpacked[round->shm->next_unpacked++ % 2];
    inline_get(round, owner, part, unpacked, bytes);
    return unpacked;
}

static const struct shm_medium inline_medium = {
    inline_part_limit, inline_open, inline_put, inline_get, inline_view, false,
};

static inline size_t line_part_limit(const struct shm *shm, bool part_for_each)
{
    (void)shm, (void)part_for_each;
    return SHM_LINE_PAYLOAD_BYTES;
}

static inline void line_open(struct shm_round *round, struct shm *shm, int parts, size_t part_bytes)
{
    (void)part_bytes;
    round_open(round, shm, parts, 1, 0);
}

/* The inline medium for a call that fits one line. Knowing that, the compiler drops the loops. */
static const struct shm_medium line_medium = {
    line_part_limit, line_open, inline_put, inline_get, inline_view, false,
};

static inline size_t bulk_part_limit(const struct shm *shm, bool part_for_each)
{
    return least_of(shm->bulk_part_bytes * (part_for_each ? 1 : (size_t)shm->ranks), SHM_WORK_BYTES);
}

static inline void bulk_open(struct shm_round *round, struct shm *shm, int parts, size_t part_bytes)
{
    round_open(round, shm, parts, 1, part_bytes);
}

static inline void bulk_put(const struct shm_round *round, int part, const char *source, size_t bytes)
{
    copy_bytes(round_own_part(round, SHM_BULK, part), source, bytes);
    round_publish(round, round_own_part(round, SHM_LINES, part));
}

static inline const char *bulk_view(const struct shm_round *round, int owner, int part, size_t bytes)
{
    (void)bytes;
    round_await(round, round_part(round, SHM_LINES, owner, part));
    return round_part(round, SHM_BULK, owner, part);
}

static inline void bulk_get(const struct shm_round *round, int owner, int part, char *target, size_t bytes)
{
    copy_bytes(target, bulk_view(round, owner, part, bytes), bytes);
}

static const struct shm_medium bulk_medium = {
    bulk_part_limit, bulk_open, bulk_put, bulk_get, bulk_view, false,
};

static inline void stream_fill(const struct shm_round *round, int part, const char *source, size_t bytes)
{
    char *target = round_own_part(round, SHM_BULK, part);
    if (distance_is_far(&round->shm->distance))
        copy_streaming(target, source, bytes);
    else
        copy_bytes(target, source, bytes);
}

static inline void stream_put(const struct shm_round *round, int part, const char *source, size_t bytes)
{
    stream_fill(round, part, source, bytes);
    round_publish(round, round_own_part(round, SHM_LINES, part));
}

static const struct shm_medium stream_medium = {bulk_part_limit, bulk_open, stream_put,
                                                bulk_get,        bulk_view, false};

static inline void bypass_get(const struct shm_round *round, int owner, int part, char *target, size_t bytes)
{
    copy_streaming(target, bulk_view(round, owner, part, bytes), bytes);
}

static const struct shm_medium bypass_medium = {bulk_part_limit, bulk_open, stream_put,
                                                bypass_get,      bulk_view, true};
