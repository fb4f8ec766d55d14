/* The memory that a job's ranks on one node share. It is mapped once, and all communicators draw on it.
 *
 * Each rank owns one segment:
 *
 *   head        who the owner is, and a few flags
 *   directory   where to find the channels that this rank has made (see channel.h)
 *   homes       those channels
 *   rings       of cache lines and of plain data, which the owner lends to its busy communicators (see
 * lease.h)
 *   slots, pool   for calls that can be left between their start and their end (see mailbox.h and pool.h)
 *
 * Pages become resident only as they are used. */
#pragma once

#include "algos/shm/place.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

enum { SHM_LINE_BYTES = 64, ARENA_PAGE_BYTES = 4096, ARENA_RANK_LIMIT = 4096 };
enum { SHM_ROUNDS_IN_RING = 4 }; /* the largest round leaves room for a writer to run ahead */

enum ring_kind { RING_LINES, RING_DATA, RING_KIND_COUNT };

/* The sizes of a segment's areas, and their offsets in it. The same on all ranks of a node. */
struct arena_plan {
    size_t segment_bytes; /* zero if nothing fits */
    size_t directory_entries, homes_start, homes_bytes;
    struct ring_plan {
        size_t bytes, start;  /* a power of two, and the first ring's offset */
        unsigned kept, count; /* the rings from `kept` on are spares, whose pages go back after each call */
    } rings[RING_KIND_COUNT];
    size_t slots_start, slots_bytes, pool_start, pool_bytes; /* empty if they do not fit */
    size_t cap_bytes;
};

enum { ARENA_NUMBER_BITS = 13 };

struct arena_head {
    pid_t process;
    struct place place;
    uint64_t *secret_address, secret; /* lets a peer prove that `process` is the owner */
    atomic_bool directory_is_full;    /* for good */
    atomic_bool warned,
        stopping; /* in the first segment: some rank has reported a long wait, or a fatal error */
    atomic_uint longest_probe;                              /* in the directory */
    _Alignas(2 * SHM_LINE_BYTES) _Atomic uint64_t activity; /* these two are for distance.h */
    _Alignas(ARENA_PAGE_BYTES / 2) _Atomic uint64_t idle;
    /* In the first segment: a bit for each number that a channel has taken; see mailbox.h. */
    _Alignas(ARENA_PAGE_BYTES / 4) _Atomic uint64_t numbers[(1 << ARENA_NUMBER_BITS) / 64];
};

struct arena_entry {
    _Atomic uint64_t key; /* zero while the entry is free */
    uint32_t home_line;   /* the channel's place in the segment; zero if there was no room for it */
    atomic_uint unaware;  /* then: the members that have yet to learn so */
};

struct shm;

struct lease {
    char *memory;
    struct shm *holder;
    bool resident;
    uint64_t serial; /* grows with the time at which it was last lent */
};

/* What shared-memory code needs from the MPI. */
struct arena_hooks {
    void (*progress)(void *context);                  /* lets the MPI work while this rank waits */
    void (*stop)(void *context, const char *message); /* ends the job; does not return */
    void *context;
};

struct pool_block;

/* See pool.h. A zeroed one is empty. */
struct pool {
    struct pool_block *first, *latest; /* of a list in order of address */
    size_t resident_bytes;
};

enum { ARENA_HOME_CLASSES = 64 };

/* One process's view of the arena. */
struct arena {
    char *segments;
    int rank, ranks;
    struct arena_plan plan;
    struct arena_hooks hooks;
    bool threaded;           /* several threads may be in collectives at once */
    bool crowded;            /* there are more ranks than processors, so a waiting rank yields at once */
    bool single_copy;        /* it worked at set-up, on every node */
    double patience_seconds; /* before a wait is reported; zero means never */
    atomic_int nearness;     /* what the last channel learnt, for the next to start from; see distance.h */
    uint64_t secret;

    pthread_mutex_t lock; /* over the rest. A call takes it only to get a ring that it lacks. */
    struct lease *leases[RING_KIND_COUNT];
    uint64_t next_serial;
    size_t charged_bytes; /* to the budget */
    size_t homes_used_bytes, homes_resident_bytes;
    uint32_t free_homes[ARENA_HOME_CLASSES]; /* lists, linked through the homes' first words */
    struct shm *oldest_closed, *newest_closed;
    size_t closed_count;
    size_t slots_used_bytes;
    void *free_slots; /* a list */
    struct pool pool;
};

/* Plans for a node with that many ranks. Rings shrink to suit a small cap, or a limit on the length of the
 * whole mapping. */
struct arena_plan arena_plan(int ranks, size_t cap_bytes, size_t mapping_limit_bytes, bool threaded);

/* What a rank keeps resident from the start: one ring of each kind, and what a reduction works in. */
size_t arena_initial_bytes(const struct arena_plan *plan);

/* `segments` is zeroed shared memory, of the plan's length for each rank. No rank may open a channel until
 * all have attached. Returns NULL if the memory or the budget runs out. The caller fills in the hooks and the
 * flags. */
struct arena *arena_attach(char *segments, int rank, int ranks, const struct arena_plan *plan,
                           struct place place);

/* Once all have attached: spares this rank's first calls the page faults on the first rings of its nearest
 * ranks. */
void arena_map_neighbours(const struct arena *arena);

/* Frees this process's state, but does not unmap. All channels must be closed, and released by
 * channel_forget_closed. */
void arena_detach(struct arena *arena);

/* Allocates the pages now, in this rank's NUMA node. Returns false when out of memory. */
bool arena_make_resident(char *memory, size_t bytes);

static inline char *arena_segment(const struct arena *arena, int rank)
{
    return arena->segments + (size_t)rank * arena->plan.segment_bytes;
}

static inline struct arena_head *arena_head(const struct arena *arena, int rank)
{
    return (struct arena_head *)arena_segment(arena, rank);
}

static inline struct arena_entry *arena_directory(const struct arena *arena, int rank)
{
    return (struct arena_entry *)(arena_segment(arena, rank) + ARENA_PAGE_BYTES);
}

/* Searches start in the first part of the directory, so that little of it is resident. */
static inline size_t arena_directory_starts(const struct arena_plan *plan)
{
    return plan->directory_entries / 16;
}
