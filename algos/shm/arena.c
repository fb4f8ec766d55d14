#include "algos/shm/arena.h"

#include "algos/workspace.h"
#include "base/budget.h"
#include "base/extremes.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <unistd.h>

_Static_assert(sizeof(struct arena_head) <= ARENA_PAGE_BYTES, "the directory follows");

enum {
    FEW_RANKS = 16,
    LARGEST_SHARE_BYTES = 64 << 20,
    /* The areas of a segment, in sixteenths of a rank's share. */
    DIRECTORY_SIXTEENTHS = 1,
    HOME_SIXTEENTHS = 5,
    LINE_SIXTEENTHS = 3,
    DATA_SIXTEENTHS = 6,
    /* Beyond the share. Like the rings, they are resident only as far as the budget allows. */
    SLOT_SIXTEENTHS = 2,
    POOL_SIXTEENTHS = 9,
    /* A thread that waited for another thread's ring could deadlock, so there are spares for this many
       threads per node. Until they are used, they take only address space. */
    SPARE_RINGS_PER_NODE = 2048,
    LEAST_SPARE_RINGS = 16,
    LEAST_HOME_BYTES_PER_RANK = 1024, /* enough for one channel of all the node's ranks */
};

static size_t initial_bytes(size_t line_bytes, size_t data_bytes)
{
    return line_bytes + data_bytes + least_of(data_bytes, WORKSPACE_WORK_BYTES);
}

size_t arena_initial_bytes(const struct arena_plan *plan)
{
    return initial_bytes(plan->rings[RING_LINES].bytes, plan->rings[RING_DATA].bytes);
}

static size_t whole_pages(size_t bytes)
{
    return (bytes + ARENA_PAGE_BYTES - 1) & -(size_t)ARENA_PAGE_BYTES;
}

static void add_rings(struct arena_plan *plan, enum ring_kind kind, size_t ring_bytes, size_t area_bytes,
                      size_t spares)
{
    const unsigned kept = (unsigned)most_of(area_bytes / ring_bytes, 1);
    plan->rings[kind] = (struct ring_plan){ring_bytes, plan->segment_bytes, kept, kept + (unsigned)spares};
    plan->segment_bytes += plan->rings[kind].count * ring_bytes;
}

static void add_pool(struct arena_plan *plan, size_t slots_bytes, size_t pool_bytes, size_t limit_bytes)
{
    if (plan->segment_bytes + slots_bytes + pool_bytes > limit_bytes)
        return;
    plan->slots_start = plan->segment_bytes;
    plan->slots_bytes = slots_bytes;
    plan->pool_start = plan->slots_start + slots_bytes;
    plan->pool_bytes = pool_bytes;
    plan->segment_bytes = plan->pool_start + pool_bytes;
}

struct arena_plan arena_plan(int ranks, size_t cap_bytes, size_t mapping_limit_bytes, bool threaded)
{
    const size_t limit_bytes = mapping_limit_bytes / (size_t)ranks;
    const size_t share_bytes =
        least_of(least_of(cap_bytes, LARGEST_SHARE_BYTES), threaded ? limit_bytes / 2 : limit_bytes);
    const size_t least_bytes = most_of((size_t)ranks * SHM_ROUNDS_IN_RING * SHM_LINE_BYTES, ARENA_PAGE_BYTES);
    size_t line_bytes = ranks <= FEW_RANKS ? 128 << 10 : 256 << 10, data_bytes = 8 * line_bytes;
    while (line_bytes < least_bytes)
        line_bytes *= 2;
    while (initial_bytes(line_bytes, data_bytes) > share_bytes / 2) {
        data_bytes /= 2;
        if (line_bytes / 2 >= least_bytes)
            line_bytes /= 2;
        if (data_bytes < least_bytes)
            return (struct arena_plan){0};
    }
    if (ranks > ARENA_RANK_LIMIT ||
        share_bytes / 16 * HOME_SIXTEENTHS < (size_t)ranks * LEAST_HOME_BYTES_PER_RANK + ARENA_PAGE_BYTES)
        return (struct arena_plan){0};

    const size_t sixteenth = share_bytes / 16;
    struct arena_plan plan = {.cap_bytes = cap_bytes};
    plan.directory_entries = whole_pages(DIRECTORY_SIXTEENTHS * sixteenth) / sizeof(struct arena_entry);
    plan.homes_start = ARENA_PAGE_BYTES + plan.directory_entries * sizeof(struct arena_entry);
    plan.homes_bytes = HOME_SIXTEENTHS * sixteenth & -(size_t)ARENA_PAGE_BYTES;
    plan.segment_bytes = plan.homes_start + plan.homes_bytes;
    const size_t spares = threaded
                              ? least_of(most_of(SPARE_RINGS_PER_NODE / (size_t)ranks, LEAST_SPARE_RINGS),
                                         (limit_bytes - share_bytes) / (line_bytes + data_bytes))
                              : 0;
    add_rings(&plan, RING_LINES, line_bytes, LINE_SIXTEENTHS * sixteenth, spares);
    add_rings(&plan, RING_DATA, data_bytes, DATA_SIXTEENTHS * sixteenth, spares);
    if (plan.segment_bytes > (threaded ? limit_bytes : share_bytes))
        return (struct arena_plan){0};
    add_pool(&plan, whole_pages(SLOT_SIXTEENTHS * sixteenth), whole_pages(POOL_SIXTEENTHS * sixteenth),
             limit_bytes);
    return plan;
}

#ifndef MADV_POPULATE_WRITE
enum { MADV_POPULATE_READ = 22, MADV_POPULATE_WRITE = 23 };
#endif

/* Where the kernel is too old for it, or its pages are larger, the first store allocates the page instead. */
bool arena_make_resident(char *memory, size_t bytes)
{
    const int saved_errno = errno;
    const bool failed = madvise(memory, bytes, MADV_POPULATE_WRITE) != 0 && errno != EINVAL;
    errno = saved_errno;
    return !failed;
}

static bool prepare_rings(struct arena *arena, enum ring_kind kind)
{
    const struct ring_plan *rings = &arena->plan.rings[kind];
    struct lease *leases = arena->leases[kind] = calloc(rings->count, sizeof *leases);
    if (!leases)
        return false;
    for (unsigned index = 0; index < rings->count; index++)
        leases[index].memory = arena_segment(arena, arena->rank) + rings->start + index * rings->bytes;
    return leases->resident = arena_make_resident(leases->memory, rings->bytes);
}

struct arena *arena_attach(char *segments, int rank, int ranks, const struct arena_plan *plan,
                           struct place place)
{
    struct arena *arena = malloc(sizeof *arena);
    if (!arena)
        return NULL;
    *arena = (struct arena){segments, rank, ranks, *plan, .lock = PTHREAD_MUTEX_INITIALIZER};
    if (budget_take(arena_initial_bytes(plan), plan->cap_bytes))
        arena->charged_bytes = arena_initial_bytes(plan);
    struct arena_head *head = arena_head(arena, rank);
    if (!arena->charged_bytes || !prepare_rings(arena, RING_LINES) || !prepare_rings(arena, RING_DATA) ||
        !arena_make_resident((char *)head,
                             ARENA_PAGE_BYTES + arena_directory_starts(plan) * sizeof(struct arena_entry))) {
        arena_detach(arena);
        return NULL;
    }
    head->process = getpid();
    head->place = place;
    if (getrandom(&arena->secret, sizeof arena->secret, GRND_NONBLOCK) == sizeof arena->secret) {
        head->secret = arena->secret;
        head->secret_address = &arena->secret;
    }
    return arena;
}

void arena_map_neighbours(const struct arena *arena)
{
    const int first = arena->rank / FEW_RANKS * FEW_RANKS;
    for (int rank = first; rank < first + FEW_RANKS && rank < arena->ranks; rank++)
        for (const struct ring_plan *rings = arena->plan.rings; rings < arena->plan.rings + RING_KIND_COUNT;
             rings++)
            madvise(arena_segment(arena, rank) + rings->start, rings->bytes, MADV_POPULATE_READ);
}

void arena_detach(struct arena *arena)
{
    budget_return(arena->charged_bytes);
    for (enum ring_kind kind = 0; kind < RING_KIND_COUNT; kind++)
        free(arena->leases[kind]);
    free(arena);
}
