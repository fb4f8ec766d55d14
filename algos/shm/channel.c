#include "algos/shm/channel.h"

#include "algos/shm/lease.h"
#include "algos/shm/pool.h"
#include "algos/shm/wait.h"
#include "base/budget.h"
#include "base/extremes.h"

#include <stdlib.h>

enum {
    RESIDENT_STEP_BYTES = 64 << 10,
    /* The latest channels to close are left alone, since their other members are unlikely to be done. */
    CLOSED_LEFT_ALONE = 4,
    CLOSED_SWEPT_AT_ONCE = 2,
};

static uint64_t key_of(const struct shm *shm)
{
    return shm->salt | 1;
}

static struct arena_entry *entry_at(const struct shm *shm, size_t probe)
{
    const struct arena_plan *plan = &shm->arena->plan;
    const size_t index = (size_t)((shm->salt >> 32) * arena_directory_starts(plan) >> 32) + probe;
    return &arena_directory(
        shm->arena,
        shm->members
            .in_arena[shm->maker])[index < plan->directory_entries ? index : index - plan->directory_entries];
}

/* Member counts are rounded up to four steps per doubling, so that freed homes fit later channels. */
static int size_class(int ranks, int *capacity)
{
    int shift = 0;
    while ((ranks - 1) >> shift >= 8)
        shift++;
    const int steps = ((ranks - 1) >> shift) + 1;
    *capacity = steps << shift;
    return 4 * shift + steps;
}

static size_t anchor_bytes(int ranks)
{
    return ((size_t)ranks * (sizeof(struct shm_anchor) + sizeof(struct shm_address)) +
            _Alignof(struct shm_home) - 1) &
           -_Alignof(struct shm_home);
}

static void find_homes(struct shm *shm, char *block)
{
    int capacity;
    size_class(shm->ranks, &capacity);
    shm->anchors = (struct shm_anchor *)block;
    shm->addresses = (struct shm_address *)(shm->anchors + capacity);
    shm->homes = (struct shm_home *)(block + anchor_bytes(capacity));
    shm->own_home = &shm->homes[shm->rank];
    shm->own_ring = shm_home_ring(shm, shm->rank);
}

/* The link lies in a payload, which no member takes for anything until its line is published. */
static uint32_t *free_link(const struct arena *arena, uint32_t line, int capacity)
{
    char *block = arena_segment(arena, arena->rank) + (size_t)line * SHM_LINE_BYTES;
    return (uint32_t *)((struct shm_home *)(block + anchor_bytes(capacity)))
        ->lines[SHM_HOME_LINES - 1]
        .payload;
}

/* Returns the block's line in this rank's segment, or zero. */
static uint32_t allocate_homes(struct arena *arena, int ranks)
{
    int capacity;
    uint32_t *list = &arena->free_homes[size_class(ranks, &capacity)];
    const uint32_t reused = *list;
    if (reused) {
        *list = *free_link(arena, reused, capacity);
        return reused;
    }
    const size_t start = arena->homes_used_bytes,
                 end = start + anchor_bytes(capacity) + (size_t)capacity * sizeof(struct shm_home);
    if (end > arena->plan.homes_bytes)
        return 0;
    while (end > arena->homes_resident_bytes) {
        const size_t bytes =
            least_of(RESIDENT_STEP_BYTES, arena->plan.homes_bytes - arena->homes_resident_bytes);
        if (!arena_make_resident(arena_segment(arena, arena->rank) + arena->plan.homes_start +
                                     arena->homes_resident_bytes,
                                 bytes))
            return 0;
        budget_charge(bytes);
        arena->charged_bytes += bytes;
        arena->homes_resident_bytes += bytes;
    }
    arena->homes_used_bytes = end;
    return (uint32_t)((arena->plan.homes_start + start) / SHM_LINE_BYTES);
}

static bool free_homes_if_done(const struct shm *shm)
{
    for (int rank = 0; rank < shm->ranks; rank++)
        if (!atomic_load_explicit(&shm->homes[rank].done, memory_order_acquire))
            return false;
    mailbox_clear_homes(shm);
    for (struct shm_home *home = shm->homes; home < shm->homes + shm->ranks; home++) {
        atomic_store_explicit(&home->released, 0, memory_order_relaxed);
        atomic_store_explicit(&home->released_by_cache, 0, memory_order_relaxed);
        atomic_store_explicit(&home->call, 0, memory_order_relaxed);
        atomic_store_explicit(&home->done, false, memory_order_relaxed);
    }
    int capacity;
    uint32_t *list = &shm->arena->free_homes[size_class(shm->ranks, &capacity)];
    *free_link(shm->arena, shm->entry->home_line, capacity) = *list;
    *list = shm->entry->home_line;
    return true;
}

/* A closed channel keeps its rings until they have been read, and its maker keeps it until all members are
 * done. Returns whether it can go. */
static bool wind_up(struct shm *shm)
{
    if (shm->own_home) {
        if (!lease_return_if_read(shm) || (shm->mailbox && !mailbox_close_if_read(shm)))
            return false;
        atomic_store_explicit(&shm->own_home->done, true, memory_order_release);
        shm->own_home = NULL;
    }
    if (shm->rank != shm->maker || !shm->entry)
        return true;
    if (shm->homes ? !free_homes_if_done(shm) : shm->entry->unaware > 0)
        return false;
    atomic_store_explicit(&shm->entry->key, 0, memory_order_relaxed);
    return true;
}

static void keep_closed(struct shm *shm)
{
    struct arena *arena = shm->arena;
    shm->next_closed = NULL;
    *(arena->closed_count++ ? &arena->newest_closed->next_closed : &arena->oldest_closed) = shm;
    arena->newest_closed = shm;
}

static struct shm *take_oldest_closed(struct arena *arena)
{
    struct shm *shm = arena->oldest_closed;
    arena->oldest_closed = shm->next_closed;
    arena->closed_count--;
    return shm;
}

static void sweep(struct arena *arena, size_t count)
{
    for (; count > 0; count--) {
        struct shm *shm = take_oldest_closed(arena);
        if (wind_up(shm))
            free(shm);
        else
            keep_closed(shm);
    }
}

static void make(struct shm *shm)
{
    struct arena *arena = shm->arena;
    struct arena_head *head = arena_head(arena, arena->rank);
    if (head->directory_is_full)
        return;
    uint32_t line = allocate_homes(arena, shm->ranks);
    if (!line) {
        sweep(arena, least_of(arena->closed_count, ARENA_RANK_LIMIT / (size_t)shm->ranks));
        line = allocate_homes(arena, shm->ranks);
    }
    for (unsigned probe = 0; probe < arena->plan.directory_entries; probe++) {
        struct arena_entry *entry = entry_at(shm, probe);
        if (atomic_load_explicit(&entry->key, memory_order_relaxed))
            continue;
        if (probe > head->longest_probe)
            head->longest_probe = probe;
        entry->home_line = line;
        atomic_store_explicit(&entry->unaware, (unsigned)shm->ranks, memory_order_relaxed);
        atomic_store_explicit(&entry->key, key_of(shm), memory_order_release);
        return;
    }
    head->directory_is_full = true;
}

struct shm *channel_open(struct arena *arena, uint64_t id, const struct shm_members *members)
{
    struct shm *shm = malloc(sizeof *shm);
    if (!shm)
        return NULL;
    const size_t lines = arena->plan.rings[RING_LINES].bytes / SHM_LINE_BYTES,
                 data_lines = arena->plan.rings[RING_DATA].bytes / SHM_LINE_BYTES;
    const unsigned parts = (unsigned)members->ranks * SHM_ROUNDS_IN_RING;
    /* Positions start above zero, which in a home means that its member has not come yet. */
    *shm = (struct shm){
        .rank = members->rank,
        .ranks = members->ranks,
        .position = SHM_HOME_LINES,
        .writable_until = 2 * SHM_HOME_LINES,
        .salt = hash_add(0, id),
        .segments = arena->segments,
        .long_mask = lines - 1,
        .threaded = arena->threaded,
        .single_copy = arena->single_copy,
        .inline_part_bytes = (size_t)((unsigned)lines / parts) * SHM_LINE_PAYLOAD_BYTES,
        .data_part_bytes = (size_t)((unsigned)data_lines / parts) * SHM_LINE_BYTES,
        .arena = arena,
        .activity = &arena_head(arena, arena->rank)->activity,
        .members = *members,
        .released_by_all = SHM_HOME_LINES,
        .distance.nearness = atomic_load_explicit(&arena->nearness, memory_order_relaxed),
        .maker = (int)((uint32_t)id % (unsigned)members->ranks),
    };
    if (shm->rank == shm->maker) {
        pthread_mutex_lock(&arena->lock);
        make(shm);
        pthread_mutex_unlock(&arena->lock);
    }
    return shm;
}

static struct arena_entry *look_up(const struct shm *shm)
{
    const struct arena_head *head = shm_head(shm, shm->maker);
    for (struct waiter waiter = {0};; wait_idle(shm->arena, &waiter)) {
        const bool is_full = head->directory_is_full;
        for (unsigned probe = 0; probe <= head->longest_probe; probe++)
            if (atomic_load_explicit(&entry_at(shm, probe)->key, memory_order_acquire) == key_of(shm))
                return entry_at(shm, probe);
        if (is_full)
            return NULL;
    }
}

bool channel_join(struct shm *shm)
{
    if (shm->entry || !(shm->entry = look_up(shm)))
        return shm->homes != NULL;
    const size_t line = shm->entry->home_line;
    if (line)
        find_homes(shm, arena_segment(shm->arena, shm->members.in_arena[shm->maker]) + line * SHM_LINE_BYTES);
    else
        shm->entry->unaware--;
    return line != 0;
}

void channel_close(struct shm *shm)
{
    struct arena *arena = shm->arena;
    if (channel_join(shm))
        atomic_store_explicit(&shm->own_home->released, SHM_RELEASED_ALL, memory_order_release);
    pthread_mutex_lock(&arena->lock);
    shm->closed = true;
    if (shm->rank != shm->maker && !shm->leases[RING_LINES] && !shm->leases[RING_DATA] && wind_up(shm))
        free(shm);
    else
        keep_closed(shm);
    if (arena->closed_count >= CLOSED_LEFT_ALONE + CLOSED_SWEPT_AT_ONCE)
        sweep(arena, CLOSED_SWEPT_AT_ONCE);
    pthread_mutex_unlock(&arena->lock);
}

void channel_forget_closed(struct arena *arena)
{
    pool_forget(arena);
    while (arena->closed_count) {
        struct shm *shm = take_oldest_closed(arena);
        mailbox_release(shm->mailbox);
        free(shm);
    }
}
