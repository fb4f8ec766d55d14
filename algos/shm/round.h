/* A round: the same run of lines on every member, cut into parts. A member fills its own parts, reads those
 * of others, and closes the round. Every member opens and closes every round, in order and one at a time,
 * even a round in which it has nothing to do. A member that writes in a call's first round writes its first
 * line. No round takes more than a quarter of a long ring, or of the data ring. */
#pragma once

#include "algos/shm/lease.h"
#include "algos/shm/wait.h"
#include "base/extremes.h"

enum { ROUND_PREFETCH_LINES = 16 };

struct shm_round {
    struct shm *shm;
    uint64_t start, end, sequence;
    size_t part_lines;
};

/* A place in a ring. */
struct cursor {
    struct line_ring ring;
    uint64_t position;
};

static inline struct shm_line *cursor_line(struct cursor cursor, size_t ahead)
{
    return ring_line(cursor.ring, cursor.position + ahead);
}

static inline void round_open(struct shm_round *round, struct shm *shm, int parts, size_t part_lines)
{
    const uint64_t start = shm->position;
    shm->position += (size_t)parts * part_lines;
    *round = (struct shm_round){shm, start, shm->position, shm->call_sequence + start * HASH_MULTIPLIER,
                                part_lines};
}

static inline void prefetch_for_writing(const void *line)
{
#ifdef __x86_64__
    __asm__ volatile("prefetchw %0" : : "m"(*(const char *)line));
#else
    __builtin_prefetch(line, 1);
#endif
}

static inline void round_close(const struct shm_round *round)
{
    /* The next round is likely to be like this one. Taking its lines back from their last readers now
     * overlaps the way to the next call. */
    for (size_t ahead = 0; ahead < least_of(round->part_lines, ROUND_PREFETCH_LINES); ahead++)
        prefetch_for_writing(ring_line(round->shm->own_ring, round->end + ahead));
    atomic_store_explicit(&round->shm->own_home->released, round->end, memory_order_release);
}

/* This rank's part, once nobody reads what the ring held there before. */
static inline struct cursor round_own_part(const struct shm_round *round, int part)
{
    if (__builtin_expect(round->end > round->shm->writable_until, 0))
        lease_make_room_for_lines(round->shm, round->start, round->end);
    return (struct cursor){round->shm->own_ring, round->start + (size_t)part * round->part_lines};
}

/* Room for the plain data of the open round or the next, which lasts until its readers have closed that. A
 * line must tell them where it is. */
static inline char *shm_own_data(struct shm *shm, size_t bytes)
{
    bytes = (bytes + SHM_LINE_BYTES - 1) & -(size_t)SHM_LINE_BYTES;
    if (__builtin_expect(!shm->data_next || bytes > (size_t)(shm->data_end - shm->data_next), 0))
        lease_make_room_for_data(shm);
    shm->data_next += bytes;
    return shm->data_next - bytes;
}

/* Publishes the line's payload, and all that this rank wrote before. */
static inline void round_publish(const struct shm_round *round, struct shm_line *line)
{
    atomic_store_explicit(&line->sequence, round->sequence, memory_order_release);
}

static inline bool round_has_line(const struct shm_round *round, const struct shm_line *line)
{
    return atomic_load_explicit(&line->sequence, memory_order_acquire) == round->sequence;
}

static inline struct cursor round_find_part(const struct shm_round *round, int owner, int part,
                                            bool may_follow)
{
    const uint64_t position = round->start + (size_t)part * round->part_lines;
    struct cursor cursor = {shm_ring_of(round->shm, owner, position), position};
    if (!round_has_line(round, cursor_line(cursor, 0)))
        cursor.ring = wait_for_line(round->shm, owner, cursor.position, round->sequence, may_follow);
    return cursor;
}

/* Waits for the first line of another member's part. */
static inline struct cursor round_await_part(const struct shm_round *round, int owner, int part)
{
    return round_find_part(round, owner, part, false);
}

/* The same, but returns that line's payload. */
static inline const char *round_await_first(const struct shm_round *round, int owner, int part)
{
    return cursor_line(round_await_part(round, owner, part), 0)->payload;
}

/* Waits for a later line of that part, and returns its payload. */
static inline const char *round_await_line(const struct shm_round *round, int owner, struct cursor part,
                                           size_t ahead)
{
    const struct shm_line *line = cursor_line(part, ahead);
    if (!round_has_line(round, line))
        wait_for_line(round->shm, owner, part.position + ahead, round->sequence, false);
    return line->payload;
}

/* MPI wants a receiver's count to match the sender's, but libraries accept others, and programs rely on that.
 * So a rank that only receives calls this in its first round, before it writes anything. It waits for the
 * leader's part, and returns true if the leader's size is not this rank's. The algorithm must then return at
 * once. */
static inline bool round_follow(const struct shm_round *round, int leader, int part)
{
    return !round_find_part(round, leader, part, round->shm->signature.kind & SIGNATURE_FOLLOWS).ring.lines;
}

/* The member whose size a rank with SIGNATURE_FOLLOWS takes: the root, or at the root of a gather the next
 * rank. */
static inline int shm_leader(const struct shm *shm, int root)
{
    return shm->rank == root ? shm_ahead(shm, 1) : root;
}

/* A barrier, by dissemination, that also gives every member the bitwise or of all their `flags`. */
unsigned char shm_any(struct shm *shm, int radix, unsigned char flags);

/* Begins a call that will not go through shared memory, though the same collective does at other sizes. It
 * makes sure that no rank waits in the MPI for one that has taken the other way and left. Sets the outcome.
 */
void shm_announce(struct shm *shm);
