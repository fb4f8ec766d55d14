#include "algos/shm/round.h"

#include <sched.h>

enum {
    POLLS_BEFORE_PROGRESS = 1024, /* tens of microseconds */
    POLLS_BEFORE_YIELDING = 8192, /* about a millisecond: a yield to some other program costs several */
};

/* Polling without a pause keeps pulling the line away from its writer, and makes a hand-over half as slow
 * again. */
static inline void relax(void)
{
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

static inline void idle(struct shm *shm, unsigned long polls)
{
    /* Short waits add up, or a loop of quick collectives could starve a message that it waits for. */
    if (!shm->crowded && polls < POLLS_BEFORE_PROGRESS && ++shm->polls % POLLS_BEFORE_PROGRESS) {
        relax();
        return;
    }
    shm->progress(shm->progress_context);
    if (shm->crowded || polls >= POLLS_BEFORE_YIELDING)
        sched_yield();
}

void shm_wait_for_sequence(struct shm *shm, const struct shm_line *line, uint64_t sequence)
{
    unsigned long polls = 0;
    do
        idle(shm, polls++);
    while (atomic_load_explicit(&line->sequence, memory_order_acquire) != sequence);
}

void shm_wait_for_space(struct shm *shm, enum shm_ring_kind kind, uint64_t end)
{
    struct shm_ring *ring = &shm->rings[kind];
    if (kind == SHM_LINES)
        shm->progress(shm->progress_context); /* once a lap, for a rank that is always last and never waits */
    const struct shm_head *opposite = shm_head(shm, shm_ahead(shm, shm->ranks / 2));
    if (kind == SHM_BULK && end >= shm->next_distance_sample) {
        distance_sample(&shm->distance, &opposite->released[SHM_LINES], &opposite->idle);
        shm->next_distance_sample = end + ring->bytes / 2;
    }
    uint64_t slowest = UINT64_MAX;
    for (int rank = 0; rank < shm->ranks; rank++) {
        const _Atomic uint64_t *position = &shm_head(shm, rank)->released[kind];
        uint64_t released;
        for (unsigned long polls = 0;
             (released = atomic_load_explicit(position, memory_order_acquire)) + ring->bytes < end; polls++)
            idle(shm, polls);
        slowest = released < slowest ? released : slowest;
    }
    ring->writable_until = slowest + ring->bytes;
    shm->distance.last_seen = atomic_load_explicit(&opposite->released[SHM_LINES], memory_order_relaxed);
}

bool shm_any(struct shm *shm, int radix, bool flag)
{
    for (int span = 1; span < shm->ranks; span *= radix) {
        struct shm_round round;
        round_open(&round, shm, 1, 1, 0);
        struct shm_line *line = round_own_part(&round, SHM_LINES, 0);
        line->payload[0] = (char)flag;
        round_publish(&round, line);
        for (int distance = span; distance < span * radix && distance < shm->ranks; distance += span)
            flag |= *round_await(&round, round_part(&round, SHM_LINES, shm_behind(shm, distance), 0)) != 0;
        round_close(&round);
    }
    return flag;
}
