#include "algos/shm/round.h"

#include <sched.h>

enum {
    EAGER_POLLS = 512,  /* a pause takes about as long as the hand-over that these wait for */
    UNUSED_TAG = 32767, /* a probe that finds a message may return without making progress */
};

static inline void relax(void)
{
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

static void give_way(const struct shm *shm)
{
    int found;
    mpi.Iprobe(MPI_ANY_SOURCE, UNUSED_TAG, shm->progress, &found, MPI_STATUS_IGNORE);
    sched_yield();
}

static inline void idle(const struct shm *shm, unsigned long polls)
{
    if (polls >= shm->patience)
        give_way(shm);
    else if (polls >= EAGER_POLLS)
        relax();
}

void shm_idle(const struct shm *shm, unsigned long polls)
{
    idle(shm, polls);
}

void shm_wait_for_stamp(const struct shm *shm, const struct shm_line *line, uint64_t stamp)
{
    for (unsigned long polls = 0; atomic_load_explicit(&line->stamp, memory_order_acquire) != stamp; polls++)
        idle(shm, polls);
}

void shm_wait_for_space(struct shm *shm, enum shm_ring_kind kind, uint64_t end)
{
    struct shm_ring *ring = &shm->rings[kind];
    uint64_t slowest = UINT64_MAX;
    for (int rank = 0; rank < shm->ranks; rank++) {
        const _Atomic uint64_t *position = &((const struct shm_head *)shm_board(shm, rank))->released[kind];
        uint64_t released;
        for (unsigned long polls = 0;
             (released = atomic_load_explicit(position, memory_order_acquire)) + ring->bytes < end; polls++)
            idle(shm, polls);
        slowest = released < slowest ? released : slowest;
    }
    ring->writable_until = slowest + ring->bytes;
}
