#include "algos/shm/distance.h"

#ifdef __x86_64__
#include <x86intrin.h>

/* One odd sample must not flip the verdict. */
enum { LEAST_NEARNESS = -1, MOST_NEARNESS = 2 };

static int64_t read_ticks(const _Atomic uint64_t *address, uint64_t *value)
{
    _mm_lfence();
    const uint64_t start = __rdtsc();
    _mm_lfence();
    *value = atomic_load_explicit(address, memory_order_relaxed);
    _mm_lfence();
    return (int64_t)(__rdtsc() - start);
}

/* On a busy machine many reads from memory take several times their due, and would make a far reader seem
 * near. */
static int64_t keep_least(_Atomic int64_t *least, int64_t ticks)
{
    if (ticks < *least)
        *least = ticks;
    return *least;
}

void distance_sample(struct distance *distance, const _Atomic uint64_t *counter, const _Atomic uint64_t *idle)
{
    uint64_t value, unused;
    /* A long copy pushes the page out of the TLB, and that miss would pass for distance. */
    read_ticks(idle, &unused);
    const int64_t reader_ticks = read_ticks(counter, &value);
    if (value == distance->last_seen)
        return; /* it came from this core's own cache */
    distance->last_seen = value;
    /* A line of its own, to time a read from memory. */
    struct {
        _Alignas(64) _Atomic uint64_t word;
    } yardstick = {0};
    _mm_clflush(&yardstick);
    _mm_mfence();
    static _Atomic int64_t least_memory_ticks = INT64_MAX, least_cached_ticks = INT64_MAX;
    const int64_t memory_ticks = keep_least(&least_memory_ticks, read_ticks(&yardstick.word, &unused));
    const int64_t cached_ticks = keep_least(&least_cached_ticks, read_ticks(&yardstick.word, &unused));
    const bool near = 2 * (reader_ticks - cached_ticks) < memory_ticks - cached_ticks;
    if (near ? distance->nearness < MOST_NEARNESS : distance->nearness > LEAST_NEARNESS)
        distance->nearness += near ? 1 : -1;
}

#else

/* Only x86-64 streams. */
void distance_sample(struct distance *distance, const _Atomic uint64_t *counter, const _Atomic uint64_t *idle)
{
    (void)distance, (void)counter, (void)idle;
}

#endif
