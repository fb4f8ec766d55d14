/* How a round's parts are filled and read. Each shared-memory algorithm is written once over a medium; those
 * here are constants, so that the compiler makes a straight-line version for each.
 *
 *   inline_medium   every cache line carries its own sequence word, so a short message costs one line
 * transfer bulk_medium     plain data, then one line that says where it is: two transfers before the first
 * byte, then full speed stream_medium   the same, written past the cache while the readers are far away
 *   bypass_medium   the same, and the output is written past the cache too
 *
 * A source or target in the caller's buffers may be a virtual address (see algos/view.h). */
#pragma once

#include "algos/shm/copy.h"
#include "algos/shm/round.h"
#include "algos/workspace.h"
#include "table/choice.h"

struct shm_medium {
    /* The longest part of a round with one part, or with one for each rank. A multiple of 8. */
    size_t (*part_limit)(const struct shm *shm, bool part_for_each);
    void (*open)(struct shm_round *round, struct shm *shm, int parts, size_t part_bytes);
    void (*put)(const struct shm_round *round, int part, const char *source, size_t bytes);
    void (*get)(const struct shm_round *round, int owner, int part, char *target, size_t bytes);
    /* Returns the part's bytes: where they are until the round closes, or else copied to `room`. */
    const char *(*view)(const struct shm_round *round, int owner, int part, char *room, size_t bytes);
    bool is_one_line;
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

/* Each chunk costs a hand-over, and a call with this many has filled its pipeline long since. */
enum { MEDIUM_MOST_CHUNKS = 2048 };

/* The chunk parameter as far as the medium allows, cut so that no element is split. For a medium of one line
 * the result is a constant. */
SHM_BODY size_t medium_chunk_bytes(const struct shm_medium *medium, const struct shm *shm, bool part_for_each,
                                   const struct parameters *parameters)
{
    const size_t wanted = parameters->value[PARAMETER_CHUNK] & -sizeof(uint64_t);
    const size_t limit = medium->part_limit(shm, part_for_each);
    if (!wanted || medium->is_one_line)
        return limit;
    const size_t shortest = shm->signature.bytes / MEDIUM_MOST_CHUNKS & -(size_t)SHM_LINE_BYTES;
    return least_of(most_of(wanted, shortest), limit);
}

/* A copy onto itself is skipped. */
static inline void shm_copy(const struct shm *shm, char *target, const char *source, size_t bytes,
                            bool past_cache)
{
    if (view_is_virtual(target) || view_is_virtual(source))
        (past_cache ? view_copy_streaming : view_copy)(shm->views, target, source, bytes);
    else if (target != source && past_cache)
        copy_streaming(target, source, bytes);
    else if (target != source)
        copy_bytes(target, source, bytes);
}

/* Copies a piece of this rank's own block from the input to the output. */
SHM_BODY void medium_keep(const struct shm_medium *medium, const struct shm *shm, char *target,
                          const char *source, size_t bytes)
{
    if (!medium->is_one_line)
        shm_copy(shm, target, source, bytes, medium->bypasses);
    else if (target != source)
        copy_short(target, source, bytes);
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
    round_open(round, shm, parts, inline_lines(part_bytes));
}

SHM_BODY void lines_put(const struct shm_round *round, int part, const char *source, size_t bytes)
{
    struct cursor cursor = round_own_part(round, part);
    for (; bytes > SHM_LINE_PAYLOAD_BYTES;
         bytes -= SHM_LINE_PAYLOAD_BYTES, source += SHM_LINE_PAYLOAD_BYTES, cursor.position++) {
        memcpy(cursor_line(cursor, 0)->payload, source, SHM_LINE_PAYLOAD_BYTES);
        round_publish(round, cursor_line(cursor, 0));
    }
    copy_short(cursor_line(cursor, 0)->payload, source, bytes);
    round_publish(round, cursor_line(cursor, 0));
}

SHM_BODY void lines_get(const struct shm_round *round, int owner, int part, char *target, size_t bytes)
{
    /* Asked for before the first has come, the other lines would only be pulled away from their writer. */
    const struct cursor cursor = round_await_part(round, owner, part);
    for (size_t later = 1; later * SHM_LINE_PAYLOAD_BYTES < bytes; later++)
        __builtin_prefetch(cursor_line(cursor, later));
    const char *payload = cursor_line(cursor, 0)->payload;
    for (size_t ahead = 1; bytes > SHM_LINE_PAYLOAD_BYTES;
         bytes -= SHM_LINE_PAYLOAD_BYTES, target += SHM_LINE_PAYLOAD_BYTES) {
        memcpy(target, payload, SHM_LINE_PAYLOAD_BYTES);
        payload = round_await_line(round, owner, cursor, ahead++);
    }
    copy_short(target, payload, bytes);
}

static inline void inline_put(const struct shm_round *round, int part, const char *source, size_t bytes)
{
    char *packed = view_is_virtual(source) ? workspace_get()->work : NULL;
    if (packed)
        view_copy(round->shm->views, packed, source, bytes);
    lines_put(round, part, packed ? packed : source, bytes);
}

static inline void inline_get(const struct shm_round *round, int owner, int part, char *target, size_t bytes)
{
    char *packed = view_is_virtual(target) ? workspace_get()->work : NULL;
    lines_get(round, owner, part, packed ? packed : target, bytes);
    if (packed)
        view_copy(round->shm->views, target, packed, bytes);
}

static inline const char *inline_view(const struct shm_round *round, int owner, int part, char *room,
                                      size_t bytes)
{
    if (bytes <= SHM_LINE_PAYLOAD_BYTES)
        return round_await_first(round, owner, part);
    lines_get(round, owner, part, room, bytes);
    return room;
}

static const struct shm_medium inline_medium = {
    inline_part_limit, inline_open, inline_put, inline_get, inline_view, .bypasses = false,
};

static inline size_t line_part_limit(const struct shm *shm, bool part_for_each)
{
    (void)shm, (void)part_for_each;
    return SHM_LINE_PAYLOAD_BYTES;
}

static inline void line_open(struct shm_round *round, struct shm *shm, int parts, size_t part_bytes)
{
    (void)part_bytes;
    round_open(round, shm, parts, 1);
}

static inline void line_put(const struct shm_round *round, int part, const char *source, size_t bytes)
{
    struct shm_line *line = cursor_line(round_own_part(round, part), 0);
    copy_short(line->payload, source, bytes);
    round_publish(round, line);
}

static inline const char *line_view(const struct shm_round *round, int owner, int part, char *room,
                                    size_t bytes)
{
    (void)room, (void)bytes;
    return round_await_first(round, owner, part);
}

static inline void line_get(const struct shm_round *round, int owner, int part, char *target, size_t bytes)
{
    copy_short(target, round_await_first(round, owner, part), bytes);
}

/* The inline medium for a call without views that fits one line. Knowing that, the compiler drops the loops.
 */
static const struct shm_medium line_medium = {line_part_limit, line_open, line_put,
                                              line_get,        line_view, .is_one_line = true};

static inline size_t bulk_part_limit(const struct shm *shm, bool part_for_each)
{
    return least_of(shm->data_part_bytes * (part_for_each ? 1 : (size_t)shm->ranks), SHM_CHUNK_BYTES);
}

/* Copies to the data ring, and returns the place as an offset that any member can use. */
static inline size_t bulk_fill(const struct shm_round *round, const char *source, size_t bytes,
                               bool may_stream)
{
    struct shm *shm = round->shm;
    enum { FENCE_PAYS_FROM_BYTES = 1 << 10 };
    char *target = shm_own_data(shm, bytes);
    shm_copy(shm, target, source, bytes,
             may_stream && bytes >= FENCE_PAYS_FROM_BYTES && distance_is_far(&shm->distance));
    atomic_store_explicit(shm->activity, round->sequence, memory_order_relaxed);
    return (size_t)(target - shm->segments);
}

static inline void bulk_publish(const struct shm_round *round, int part, size_t offset)
{
    line_put(round, part, (const char *)&offset, sizeof offset);
}

static inline void bulk_put(const struct shm_round *round, int part, const char *source, size_t bytes)
{
    bulk_publish(round, part, bulk_fill(round, source, bytes, false));
}

static inline const char *bulk_view(const struct shm_round *round, int owner, int part, char *room,
                                    size_t bytes)
{
    (void)room;
    size_t offset;
    const struct cursor cursor = round_await_part(round, owner, part);
    memcpy(&offset, cursor_line(cursor, 0)->payload, sizeof offset);
    /* In a run of short chunks, the reader would otherwise stall twice per chunk. */
    if (bytes <= SHM_INLINE_BYTES && round->start != round->shm->call_start) {
        __builtin_prefetch(cursor_line(cursor, round->end - round->start));
        for (size_t done = 0; done < bytes; done += SHM_LINE_BYTES)
            __builtin_prefetch(round->shm->segments + offset + done);
    }
    atomic_store_explicit(round->shm->activity, round->sequence, memory_order_relaxed);
    return round->shm->segments + offset;
}

static inline void bulk_get(const struct shm_round *round, int owner, int part, char *target, size_t bytes)
{
    shm_copy(round->shm, target, bulk_view(round, owner, part, NULL, bytes), bytes, false);
}

static const struct shm_medium bulk_medium = {
    bulk_part_limit, line_open, bulk_put, bulk_get, bulk_view, .bypasses = false,
};

static inline void stream_put(const struct shm_round *round, int part, const char *source, size_t bytes)
{
    bulk_publish(round, part, bulk_fill(round, source, bytes, true));
}

static const struct shm_medium stream_medium = {bulk_part_limit, line_open, stream_put,
                                                bulk_get,        bulk_view, .bypasses = false};

static inline void bypass_get(const struct shm_round *round, int owner, int part, char *target, size_t bytes)
{
    shm_copy(round->shm, target, bulk_view(round, owner, part, NULL, bytes), bytes, true);
}

static const struct shm_medium bypass_medium = {bulk_part_limit, line_open, stream_put,
                                                bypass_get,      bulk_view, .bypasses = true};
