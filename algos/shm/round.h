/* A round: the same space on every segment, cut into parts. A rank fills the parts of its own segment, reads
 * those of others, and closes the round. Every rank opens and closes every round, in order, even one in which
 * it has nothing to do. No round takes more than a quarter of a ring, and a rank keeps at most two open. */
#pragma once

#include "algos/shm/shm.h"
#include "base/extremes.h"

enum { ROUND_PREFETCH_BYTES = 16 * SHM_LINE_BYTES };

struct shm_round {
    struct shm *shm;
    uint64_t end[SHM_RING_COUNT]; /* the line ring's is also the round's sequence number, which no other round
                                     has */
    size_t start[SHM_RING_COUNT], part_bytes[SHM_RING_COUNT];
};

/* Both drive MPI's progress while they wait, and give the processor up if it is crowded or the wait is long.
 */
void shm_wait_for_sequence(struct shm *shm, const struct shm_line *line, uint64_t sequence);
void shm_wait_for_space(struct shm *shm, enum shm_ring_kind kind, uint64_t end);

/* A barrier, by dissemination, that also tells every rank whether any of them passed true. */
bool shm_any(struct shm *shm, int radix, bool flag);

static inline void round_claim(struct shm_round *round, enum shm_ring_kind kind, int parts, size_t part_bytes)
{
    struct shm_ring *ring = &round->shm->rings[kind];
    const size_t bytes = (size_t)parts * part_bytes;
    size_t place = ring->next & (ring->bytes - 1);
    if (bytes && place + bytes > ring->bytes) {
        ring->next += ring->bytes - place;
        place = 0;
    }
    round->start[kind] = ring->start + place;
    round->part_bytes[kind] = part_bytes;
    round->end[kind] = ring->next += bytes;
}

/* Each part has at least one line, and any number of bulk bytes. */
static inline void round_open(struct shm_round *round, struct shm *shm, int parts, size_t lines,
                              size_t bulk_bytes)
{
    round->shm = shm;
    round_claim(round, SHM_LINES, parts, lines * SHM_LINE_BYTES);
    round_claim(round, SHM_BULK, parts, (bulk_bytes + SHM_LINE_BYTES - 1) & -(size_t)SHM_LINE_BYTES);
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
    const struct shm_ring *lines = &round->shm->rings[SHM_LINES];
    for (size_t ahead = 0; ahead < least_of(round->part_bytes[SHM_LINES], ROUND_PREFETCH_BYTES);
         ahead += SHM_LINE_BYTES)
        prefetch_for_writing(round->shm->own_segment + lines->start +
                             ((round->end[SHM_LINES] + ahead) & (lines->bytes - 1)));
    struct shm_head *head = (struct shm_head *)round->shm->own_segment;
    atomic_store_explicit(&head->released[SHM_LINES], round->end[SHM_LINES], memory_order_release);
    atomic_store_explicit(&head->released[SHM_BULK], round->end[SHM_BULK], memory_order_release);
}

/* This rank's part, once nobody reads what the ring held there before. */
static inline void *round_own_part(const struct shm_round *round, enum shm_ring_kind kind, int part)
{
    if (__builtin_expect(round->end[kind] > round->shm->rings[kind].writable_until, 0))
        shm_wait_for_space(round->shm, kind, round->end[kind]);
    return round->shm->own_segment + round->start[kind] + (size_t)part * round->part_bytes[kind];
}

static inline const void *round_part(const struct shm_round *round, enum shm_ring_kind kind, int owner,
                                     int part)
{
    return shm_segment(round->shm, owner) + round->start[kind] + (size_t)part * round->part_bytes[kind];
}

/* Publishes the line's payload, and all that this rank wrote before. */
static inline void round_publish(const struct shm_round *round, struct shm_line *line)
{
    atomic_store_explicit(&line->sequence, round->end[SHM_LINES], memory_order_release);
}

static inline const char *round_await(const struct shm_round *round, const struct shm_line *line)
{
    if (atomic_load_explicit(&line->sequence, memory_order_acquire) != round->end[SHM_LINES])
        shm_wait_for_sequence(round->shm, line, round->end[SHM_LINES]);
    return line->payload;
}
