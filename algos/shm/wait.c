#include "algos/shm/wait.h"

#include "algos/shm/hierarchy.h"
#include "base/clock.h"
#include "base/error.h"
#include "base/extremes.h"

#include <inttypes.h>
#include <sched.h>
#include <stdio.h>

enum {
    /* A hand-over between ranks that arrive together is over by then. A longer wait may be for a rank whose
       send needs this one's progress. */
    POLLS_BEFORE_PROGRESS = 16,
    /* After a longer wait, this many start with progress, since the program is likely to do the same again.
     */
    PROMPT_WAITS = 15,
    /* Short waits add up, or a loop of quick collectives could starve a message. */
    WAITS_BETWEEN_PROGRESS = 256,
    POLLS_BEFORE_YIELDING = 8192, /* about a millisecond: a yield to some other program costs several */
    FEW_MEMBERS = 8,              /* whose lines a core fetches all at once */
    FIRST_CHECK_POLLS = 64,
    POLLS_BETWEEN_CHECKS = 4096,
};

#define LARGEST_CALL_BYTES (UINT64_C(1) << 44)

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

void wait_idle(const struct arena *arena, struct waiter *waiter)
{
    if (++waiter->polls <= POLLS_BEFORE_PROGRESS && !arena->crowded) {
        relax();
        return;
    }
    arena->hooks.progress(arena->hooks.context);
    if (arena->crowded || waiter->polls >= POLLS_BEFORE_YIELDING)
        sched_yield();
}

static bool is_time_to_check(const struct waiter *waiter)
{
    const unsigned long polls = waiter->polls;
    return polls >= FIRST_CHECK_POLLS && (polls % POLLS_BETWEEN_CHECKS == 0 || (polls & (polls - 1)) == 0);
}

bool wait_is_overdue(const struct arena *arena, struct waiter *waiter, double patience_seconds)
{
    static atomic_bool warned_without_arena;
    atomic_bool *warned = arena ? &arena_head(arena, 0)->warned : &warned_without_arena;
    if (waiter->since_seconds == 0)
        waiter->since_seconds = clock_seconds();
    return patience_seconds > 0 && clock_seconds() - waiter->since_seconds > patience_seconds && !*warned &&
           !atomic_exchange(warned, true);
}

void wait_report(enum collective collective, int rank, int peer, double seconds)
{
    error_print(
        "%s: rank %d has waited %.0f s for rank %d, and goes on waiting. Unless that rank is busy, check "
        "that all ranks make this call with matching counts. TUTTI_PATIENCE=0 turns this warning off.",
        collective_name(collective), rank, seconds, peer);
}

static int name_of(const struct shm *shm, int rank)
{
    return shm->members.in_communicator ? shm->members.in_communicator[rank] : rank;
}

static void report_if_overdue(const struct shm *shm, struct waiter *waiter, int peer)
{
    if (waiter->polls > POLLS_BETWEEN_CHECKS &&
        wait_is_overdue(shm->arena, waiter, shm->arena->patience_seconds))
        wait_report(signature_collective(shm->signature), name_of(shm, shm->rank), name_of(shm, peer),
                    shm->arena->patience_seconds);
}

const char *wait_describe(struct signature signature, int root, char text[WAIT_CALL_TEXT_CAPACITY])
{
    const enum collective collective = signature_collective(signature);
    int used = snprintf(text, WAIT_CALL_TEXT_CAPACITY, "%s", collective_name(collective));
    if (collective_traits[collective].sized)
        used += snprintf(text + used, WAIT_CALL_TEXT_CAPACITY - (size_t)used, " of %" PRIu64 " bytes",
                         signature.bytes);
    if (collective_is_rooted(collective))
        snprintf(text + used, WAIT_CALL_TEXT_CAPACITY - (size_t)used, " with root %d", root);
    return text;
}

/* `theirs` is NULL if it is not known. */
static void stop(const struct shm *shm, int peer, const struct signature *theirs)
{
    char own_text[WAIT_CALL_TEXT_CAPACITY], their_text[WAIT_CALL_TEXT_CAPACITY];
    struct error error;
    const bool counts_differ = theirs && (theirs->kind ^ shm->signature.kind) >> SIGNATURE_COUNTS_SHIFT &&
                               signature_collective(*theirs) == signature_collective(shm->signature);
    error_format(&error, "rank %d called %s, but rank %d %s%s%s. " WAIT_ADVICE, name_of(shm, shm->rank),
                 wait_describe(shm->signature, name_of(shm, signature_root(shm->signature)), own_text),
                 name_of(shm, peer), theirs ? "called " : "made another call in its place, or none",
                 theirs ? wait_describe(*theirs, name_of(shm, signature_root(*theirs)), their_text) : "",
                 counts_differ ? " with other counts" : "");
    shm->arena->hooks.stop(shm->arena->hooks.context, error.message);
}

void wait_stop_for_block(const struct shm *shm, int peer, size_t sent_bytes)
{
    struct error error;
    error_format(&error, "rank %d called %s for %s, but rank %d sent it %s. " WAIT_ADVICE,
                 name_of(shm, shm->rank), collective_name(signature_collective(shm->signature)),
                 sent_bytes ? "an empty block" : "data", name_of(shm, peer),
                 sent_bytes ? "data" : "an empty block");
    shm->arena->hooks.stop(shm->arena->hooks.context, error.message);
}

static bool is_same_kind(struct signature a, struct signature b)
{
    return ((a.kind ^ b.kind) & ~(uint64_t)SIGNATURE_FOLLOWS) == 0;
}

void wait_show_signature(const struct shm *shm)
{
    struct shm_home *home = shm->own_home;
    const uint64_t call = home->call, slot = call % 2;
    if (call / 2 == shm->call_start && home->signatures[slot].bytes == shm->signature.bytes &&
        home->signatures[slot].kind == shm->signature.kind)
        return;
    atomic_store_explicit(&home->signatures[!slot].bytes, shm->signature.bytes, memory_order_release);
    atomic_store_explicit(&home->signatures[!slot].kind, shm->signature.kind, memory_order_release);
    atomic_store_explicit(&home->call, 2 * shm->call_start + !slot, memory_order_release);
}

/* Returns false unless the peer has shown a call that began where this rank's did. */
static bool read_signature(const struct shm *shm, int peer, struct signature *signature)
{
    const struct shm_home *home = &shm->homes[peer];
    const uint64_t call = home->call;
    *signature = (struct signature){home->signatures[call % 2].bytes, home->signatures[call % 2].kind};
    return call / 2 == shm->call_start && home->call == call;
}

/* A peer that follows will change its size. */
static bool agrees(const struct shm *shm, struct signature theirs)
{
    return is_same_kind(theirs, shm->signature) &&
           (theirs.bytes == shm->signature.bytes || theirs.kind & SIGNATURE_FOLLOWS);
}

void wait_check_signature(struct shm *shm, int peer)
{
    struct signature theirs;
    wait_show_signature(shm);
    if (read_signature(shm, peer, &theirs) && !agrees(shm, theirs))
        stop(shm, peer, &theirs);
}

/* For a peer that has gone on: its first line tells the size, if all else was the same. */
static bool recover_signature(const struct shm *shm, int peer, struct signature *signature)
{
    const uint64_t start = shm->call_start;
    const uint64_t without_size = shm->call_sequence - shm->signature.bytes + start * HASH_MULTIPLIER;
    const uint64_t bytes = ring_line(shm_ring_of(shm, peer, start), start)->sequence - without_size;
    *signature = (struct signature){bytes, shm->signature.kind & ~(uint64_t)SIGNATURE_FOLLOWS};
    return bytes < LARGEST_CALL_BYTES && bytes != shm->signature.bytes;
}

static inline struct line_ring find_line(const struct shm *shm, int owner, uint64_t position,
                                         uint64_t sequence)
{
    const struct line_ring ring = shm_ring_of(shm, owner, position);
    return atomic_load_explicit(&ring_line(ring, position)->sequence, memory_order_acquire) == sequence
               ? ring
               : (struct line_ring){0};
}

/* Returns if the line may still come, or if this rank is to follow. */
static void check_owner(struct shm *shm, int owner, uint64_t position, uint64_t sequence, bool may_follow)
{
    struct signature theirs;
    wait_show_signature(shm);
    const bool is_past =
        shm->homes[owner].released > position || shm->homes[owner].call / 2 > shm->call_start;
    bool known = read_signature(shm, owner, &theirs);
    if ((!is_past && (!known || agrees(shm, theirs))) || find_line(shm, owner, position, sequence).lines)
        return;
    known = known ? !agrees(shm, theirs) : recover_signature(shm, owner, &theirs);
    if (!may_follow || !known || !is_same_kind(theirs, shm->signature))
        stop(shm, owner, known ? &theirs : NULL);
    shm->outcome = SHM_FOLLOW;
    shm->followed_bytes = theirs.bytes;
    shm->position = shm->call_start;
}

__attribute__((noinline)) static struct line_ring wait_long(struct shm *shm, int owner, uint64_t position,
                                                            uint64_t sequence, bool may_follow)
{
    shm->waits = 0;
    for (struct waiter waiter = {.polls = POLLS_BEFORE_PROGRESS};;) {
        wait_idle(shm->arena, &waiter);
        const struct line_ring ring = find_line(shm, owner, position, sequence);
        if (ring.lines)
            return ring;
        if (!is_time_to_check(&waiter))
            continue;
        check_owner(shm, owner, position, sequence, may_follow);
        if (shm->outcome == SHM_FOLLOW)
            return ring;
        report_if_overdue(shm, &waiter, owner);
    }
}

struct line_ring wait_for_line(struct shm *shm, int owner, uint64_t position, uint64_t sequence,
                               bool may_follow)
{
    const struct line_ring ring = shm_ring_of(shm, owner, position);
    const struct shm_line *line = ring_line(ring, position);
    if (shm->prompt_waits) {
        shm->prompt_waits--;
    } else if (!shm->arena->crowded && ++shm->waits != WAITS_BETWEEN_PROGRESS) {
        for (int poll = 0; poll < POLLS_BEFORE_PROGRESS; poll++) {
            relax();
            if (atomic_load_explicit(&line->sequence, memory_order_acquire) == sequence)
                return ring;
        }
        shm->prompt_waits = PROMPT_WAITS;
    }
    return wait_long(shm, owner, position, sequence, may_follow);
}

/* Returns how far the member has released, once that is at least `position`. */
static uint64_t await_release(struct shm *shm, int rank, uint64_t position)
{
    uint64_t released;
    for (struct waiter waiter = {0};
         (released = atomic_load_explicit(&shm->homes[rank].released, memory_order_acquire)) < position;) {
        wait_idle(shm->arena, &waiter);
        if (!is_time_to_check(&waiter))
            continue;
        wait_check_signature(shm, rank);
        report_if_overdue(shm, &waiter, rank);
    }
    return released;
}

static _Atomic uint64_t *summary_of(const struct shm *shm, const struct hierarchy *hierarchy, int cache)
{
    return &shm->homes[hierarchy->member_at[hierarchy->levels[hierarchy->cache_level].starts[cache]]]
                .released_by_cache;
}

/* A summary that overwrites a later one is still true. */
static uint64_t await_cache(struct shm *shm, const struct hierarchy *hierarchy, int cache, uint64_t position)
{
    const struct level *caches = &hierarchy->levels[hierarchy->cache_level];
    uint64_t slowest = UINT64_MAX;
    for (int place = caches->starts[cache]; place < caches->starts[cache + 1]; place++)
        slowest = least_of(slowest, await_release(shm, hierarchy->member_at[place], position));
    if (cache == caches->own)
        atomic_store_explicit(summary_of(shm, hierarchy, cache), slowest, memory_order_release);
    return slowest;
}

/* Other caches are asked through their summaries. One whose members have left that behind may never update
 * it. */
static uint64_t await_caches(struct shm *shm, uint64_t position)
{
    const struct hierarchy *hierarchy = hierarchy_of(shm, SIZE_MAX, false);
    const struct level *caches = &hierarchy->levels[hierarchy->cache_level];
    uint64_t slowest = UINT64_MAX;
    for (int step = 0; step < caches->count; step++) {
        const int cache = (caches->own + step) % caches->count;
        const uint64_t summary =
            atomic_load_explicit(summary_of(shm, hierarchy, cache), memory_order_acquire);
        slowest =
            least_of(slowest, summary >= position ? summary : await_cache(shm, hierarchy, cache, position));
    }
    return slowest;
}

void wait_for_readers(struct shm *shm, uint64_t position)
{
    if (position <= shm->released_by_all)
        return;
    uint64_t slowest = shm->ranks > FEW_MEMBERS ? await_caches(shm, position) : UINT64_MAX;
    for (int rank = 0; shm->ranks <= FEW_MEMBERS && rank < shm->ranks; rank++)
        slowest = least_of(slowest, await_release(shm, rank, position));
    shm->released_by_all = slowest;
}

void wait_report_release(struct shm *shm, size_t data_bytes)
{
    const struct ring_plan *rings = shm->arena->plan.rings;
    shm->unreported_bytes += data_bytes;
    if (shm->ranks <= FEW_MEMBERS ||
        (shm->unreported_bytes < rings[RING_DATA].bytes / SHM_ROUNDS_IN_RING &&
         shm->position - shm->reported_at <= shm->long_mask / SHM_ROUNDS_IN_RING))
        return;
    shm->unreported_bytes = 0;
    shm->reported_at = shm->position;
    const struct hierarchy *hierarchy = hierarchy_of(shm, SIZE_MAX, false);
    const struct level *caches = &hierarchy->levels[hierarchy->cache_level];
    if (hierarchy_position(hierarchy) == caches->starts[caches->own])
        await_cache(shm, hierarchy, caches->own, 0);
}
