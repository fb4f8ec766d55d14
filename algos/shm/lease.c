#include "algos/shm/lease.h"

#include "algos/shm/wait.h"
#include "base/budget.h"
#include "base/error.h"

#include <sched.h>
#include <sys/mman.h>

static bool is_all_read(const struct shm *shm)
{
    for (int rank = 0; shm->released_by_all < shm->position && rank < shm->ranks; rank++)
        if (atomic_load_explicit(&shm->homes[rank].released, memory_order_acquire) < shm->position)
            return false;
    return true;
}

static void take_back(struct shm *shm, enum ring_kind kind)
{
    if (!shm->leases[kind])
        return;
    shm->leases[kind]->holder = NULL;
    shm->leases[kind] = NULL;
    shm->released_by_all = shm->position;
    if (kind == RING_DATA) {
        shm->data_next = shm->data_end = NULL;
        return;
    }
    atomic_store_explicit(&shm->anchors[shm->rank].last_at_home, 0, memory_order_relaxed);
    shm->own_ring = shm_home_ring(shm, shm->rank);
    shm->writable_until = shm->position + SHM_HOME_LINES;
}

bool lease_return_if_read(struct shm *shm)
{
    if ((shm->leases[RING_LINES] || shm->leases[RING_DATA]) && !is_all_read(shm))
        return false;
    take_back(shm, RING_LINES);
    take_back(shm, RING_DATA);
    return true;
}

static bool try_to_evict(struct shm *holder, enum ring_kind kind)
{
    if (atomic_exchange_explicit(&holder->busy, true, memory_order_acquire))
        return false;
    const bool evicted = is_all_read(holder);
    if (evicted) {
        take_back(holder, kind);
        holder->lost_lease[kind] = true;
    }
    atomic_store_explicit(&holder->busy, false, memory_order_release);
    return evicted;
}

/* Tries the rings in the order in which they were lent. */
static struct lease *evict(struct arena *arena, enum ring_kind kind, bool only_closed)
{
    struct lease *const leases = arena->leases[kind], *const end = leases + arena->plan.rings[kind].kept;
    for (uint64_t tried = 0;;) {
        struct lease *oldest = NULL;
        for (struct lease *lease = leases; lease < end; lease++)
            if (lease->holder && (lease->holder->closed || !only_closed) && lease->serial > tried &&
                (!oldest || lease->serial < oldest->serial))
                oldest = lease;
        if (!oldest || try_to_evict(oldest->holder, kind))
            return oldest;
        tried = oldest->serial;
    }
}

static struct lease *find_free(struct lease *leases, unsigned first, unsigned end, bool resident)
{
    for (unsigned index = first; index < end; index++)
        if (!leases[index].holder && leases[index].resident == resident)
            return &leases[index];
    return NULL;
}

static struct lease *grow(struct arena *arena, enum ring_kind kind)
{
    const struct ring_plan *rings = &arena->plan.rings[kind];
    struct lease *lease = find_free(arena->leases[kind], 0, rings->kept, false);
    if (!lease || !budget_take(rings->bytes, arena->plan.cap_bytes))
        return NULL;
    if (!(lease->resident = arena_make_resident(lease->memory, rings->bytes))) {
        budget_return(rings->bytes);
        return NULL;
    }
    arena->charged_bytes += rings->bytes;
    return lease;
}

/* Fresh pages cost more than many calls do. So a channel prefers them to another channel's ring only if it
 * has lost a ring before, or if that ring may be another thread's. A spare is the last resort of a channel
 * that cannot go on without a ring. */
static bool try_to_lease(struct shm *shm, enum ring_kind kind, bool needed)
{
    struct arena *arena = shm->arena;
    const struct ring_plan *rings = &arena->plan.rings[kind];
    pthread_mutex_lock(&arena->lock);
    struct lease *lease = find_free(arena->leases[kind], 0, rings->kept, true);
    if (!lease)
        lease = evict(arena, kind, true);
    if (!lease && (shm->lost_lease[kind] || arena->threaded))
        lease = grow(arena, kind);
    if (!lease)
        lease = evict(arena, kind, false);
    if (!lease)
        lease = grow(arena, kind);
    if (!lease && needed && (lease = find_free(arena->leases[kind], rings->kept, rings->count, false)))
        shm->holds_spare = true;
    if (lease) {
        lease->holder = shm;
        lease->serial = ++arena->next_serial;
    }
    shm->leases[kind] = lease;
    pthread_mutex_unlock(&arena->lock);
    return lease != NULL;
}

/* Without threads this waits only for the readers of earlier calls, as those calls themselves might have. */
static void await_lease(struct shm *shm, enum ring_kind kind)
{
    for (struct waiter waiter = {0}; !try_to_lease(shm, kind, true);) {
        wait_idle(shm->arena, &waiter);
        if (wait_is_overdue(shm->arena, &waiter, shm->arena->patience_seconds))
            error_print("%s has waited %.0f s for other ranks to enter earlier collectives on other "
                        "communicators, and goes on waiting. If its threads are in more than %u at once, "
                        "that may never end.",
                        collective_name(signature_collective(shm->signature)), shm->arena->patience_seconds,
                        shm->arena->plan.rings[kind].count);
    }
}

void lease_make_room_for_lines(struct shm *shm, uint64_t start, uint64_t end)
{
    if (!shm->leases[RING_LINES]) {
        if (end - start > SHM_HOME_LINES)
            await_lease(shm, RING_LINES);
        if (shm->leases[RING_LINES] || try_to_lease(shm, RING_LINES, false)) {
            shm->own_ring =
                (struct line_ring){(struct shm_line *)shm->leases[RING_LINES]->memory, shm->long_mask};
            shm->writable_until = start + shm->long_mask + 1;
            struct shm_anchor *anchor = &shm->anchors[shm->rank];
            atomic_store_explicit(&anchor->offset, (uint64_t)((char *)shm->own_ring.lines - shm->segments),
                                  memory_order_relaxed);
            atomic_store_explicit(&anchor->last_at_home, start - 1, memory_order_release);
            return;
        }
    }
    /* Once per lap, for a rank that is always last and never waits. */
    shm->arena->hooks.progress(shm->arena->hooks.context);
    const uint64_t lines = shm->own_ring.mask + 1;
    wait_for_readers(shm, end - lines);
    shm->writable_until = shm->released_by_all + lines;
}

static void sample_distance(struct shm *shm)
{
    const struct arena_head *opposite = shm_head(shm, shm_ahead(shm, shm->ranks / 2));
    distance_sample(&shm->distance, &opposite->activity, &opposite->idle);
    atomic_store_explicit(&shm->arena->nearness, shm->distance.nearness, memory_order_relaxed);
}

void lease_make_room_for_data(struct shm *shm)
{
    const size_t quarter_bytes = shm->arena->plan.rings[RING_DATA].bytes / SHM_ROUNDS_IN_RING;
    if (shm->leases[RING_DATA]) {
        shm->quarter_ends[shm->quarter] = shm->position;
        shm->quarter = (shm->quarter + 1) % SHM_ROUNDS_IN_RING;
        if (shm->quarter % 2)
            sample_distance(shm);
        wait_for_readers(shm, shm->quarter_ends[shm->quarter]);
    } else {
        await_lease(shm, RING_DATA);
        shm->quarter = 0;
    }
    shm->data_next = shm->leases[RING_DATA]->memory + shm->quarter * quarter_bytes;
    shm->data_end = shm->data_next + quarter_bytes;
}

void lease_pin(struct shm *shm)
{
    while (atomic_exchange_explicit(&shm->busy, true, memory_order_acquire))
        sched_yield();
}

static void return_spares(struct shm *shm)
{
    struct arena *arena = shm->arena;
    wait_for_readers(shm, shm->position);
    pthread_mutex_lock(&arena->lock);
    for (enum ring_kind kind = 0; kind < RING_KIND_COUNT; kind++) {
        const struct lease *lease = shm->leases[kind];
        if (lease && !lease->resident) {
            madvise(lease->memory, arena->plan.rings[kind].bytes, MADV_REMOVE);
            take_back(shm, kind);
        }
    }
    shm->holds_spare = false;
    pthread_mutex_unlock(&arena->lock);
}

void lease_unpin(struct shm *shm)
{
    if (shm->holds_spare)
        return_spares(shm);
    atomic_store_explicit(&shm->busy, false, memory_order_release);
}
