/* A channel: how the ranks of one communicator on one node talk through shared memory.
 *
 * Each member writes only its own cache lines, and any member may read them. Work proceeds in rounds (see
 * round.h), which all members open in the same order and with the same sizes. A line therefore has the same
 * position on every member, and no positions are exchanged. A member's lines are in its short home ring, or
 * in a long ring that it has leased (see lease.h).
 *
 * Each line carries a sequence word beside its payload. The word depends on the communicator, the position,
 * and the call's signature. So a rank accepts data only from a rank that is making the same call. */
#pragma once

#include "algos/call.h"
#include "algos/shm/arena.h"
#include "algos/shm/distance.h"
#include "base/hash.h"

enum {
    SHM_LINE_PAYLOAD_BYTES = SHM_LINE_BYTES - sizeof(uint64_t),
    SHM_HOME_LINES = 8,
    SHM_INLINE_BYTES = 4096,     /* the longest part that travels in lines */
    SHM_CHUNK_BYTES = 256 << 10, /* the longest that travels as plain data */
};

struct shm_line {
    _Alignas(SHM_LINE_BYTES) _Atomic uint64_t sequence;
    char payload[SHM_LINE_PAYLOAD_BYTES];
};

/* What all ranks must agree on about a call. */
struct signature {
    uint64_t bytes;
    uint64_t kind; /* see signature_of */
};

enum { SIGNATURE_ROOT_SHIFT = 8, SIGNATURE_COUNTS_SHIFT = 40 };

/* In `kind`, on a rank that will take its size from another's: see round_follow. It is no part of the
 * sequence word. */
enum { SIGNATURE_FOLLOWS = 1 << (SIGNATURE_ROOT_SHIFT - 1) };

/* `counts` is a hash of the block lengths, where all ranks know them and they vary. */
static inline struct signature signature_of(enum collective collective, size_t bytes, int root,
                                            uint64_t counts)
{
    return (struct signature){bytes, collective | (uint64_t)root << SIGNATURE_ROOT_SHIFT |
                                         counts << SIGNATURE_COUNTS_SHIFT};
}

static inline enum collective signature_collective(struct signature signature)
{
    return signature.kind % SIGNATURE_FOLLOWS;
}

static inline int signature_root(struct signature signature)
{
    return (int)(uint32_t)(signature.kind >> SIGNATURE_ROOT_SHIFT);
}

/* The position that a member has released once it has closed the channel. */
#define SHM_RELEASED_ALL ((uint64_t)INT64_MAX)

/* One member's own part of a channel. */
struct shm_home {
    _Atomic uint64_t
        released; /* it reads no line before this position any more, nor the data that they name */
    /* The last call in which it waited for long: twice the position at which that began, plus an index into
     * `signatures`. */
    _Atomic uint64_t call;
    struct {
        _Atomic uint64_t bytes, kind;
    } signatures[2];
    atomic_bool done; /* it will not look at the channel again */
    /* In the first member of each cache: a position that all its members have released. Any of them may write
     * it. */
    _Alignas(SHM_LINE_BYTES) _Atomic uint64_t released_by_cache;
    /* See mailbox.h. It has started all posts before the first of these, and read those before the second. */
    _Atomic uint64_t started, finished;
    atomic_uint number; /* in the first member: zero, or the mailboxes' number plus one */
    _Alignas(2 * SHM_LINE_BYTES) struct shm_line lines[SHM_HOME_LINES];
};

/* Where a member's long ring is, if it has one. A reader may see the two halves at different times, and then
 * only polls the wrong line once. */
struct shm_anchor {
    _Atomic uint64_t
        last_at_home;        /* its lines after this position are in the long ring; zero if it has none */
    _Atomic uint64_t offset; /* in the arena */
};

/* Where a member's posts are. Both are zero at first, and seldom change. */
struct shm_address {
    _Atomic uint64_t slots;         /* their offset in the arena */
    _Atomic uint64_t last_overflow; /* the latest post that went by messages, plus one */
};

struct line_ring {
    struct shm_line *lines;
    uint64_t mask;
};

enum { HIERARCHY_RADIX_BITS = 10 };

/* See hierarchy.h. A zeroed one is empty. */
struct hierarchy_cache {
    struct hierarchy *_Atomic of[2][HIERARCHY_RADIX_BITS];
};

/* Where the members are. The lists must last until the channel is closed. */
struct shm_members {
    int rank, ranks;
    const uint16_t *in_arena; /* each member's rank in the arena */
    const int
        *in_communicator; /* each member's rank for messages to the user; NULL if that is its rank here */
    struct hierarchy_cache *hierarchies;
};

enum shm_outcome {
    SHM_DONE,
    SHM_TRUNCATED, /* done, but a block was longer than the room for it */
    SHM_FOLLOW,    /* not begun: repeat the call with `followed_bytes` as its size */
};

struct mailbox;

struct shm {
    int rank, ranks;
    uint64_t position, writable_until; /* in lines; positions never wrap */
    uint64_t call_start, call_sequence, salt;
    struct shm_home *homes, *own_home;
    struct shm_anchor *anchors; /* one per member */
    char *segments;
    uint64_t long_mask;
    struct line_ring own_ring;
    enum shm_outcome outcome;
    bool threaded, single_copy, single_copy_lost; /* the last: it worked at set-up, and has failed since */
    atomic_bool busy;           /* with threads: a call is running, or a ring is being taken away */
    char *data_next, *data_end; /* what is left of the data ring's current quarter */
    size_t inline_part_bytes, data_part_bytes; /* the longest parts of a round that has one per member */
    const struct views *views;
    struct signature signature;
    size_t followed_bytes;
    unsigned waits;        /* short waits since the MPI last made progress */
    unsigned prompt_waits; /* how many more are to start with that */

    struct arena *arena;
    _Atomic uint64_t *activity;
    struct shm_members members;
    uint64_t released_by_all;
    uint64_t reported_at; /* these two are for wait_report_release */
    size_t unreported_bytes;
    size_t slot_bytes; /* what the last alltoallv needed; see algos/alltoall/levels.c */
    struct lease *leases[RING_KIND_COUNT];
    bool lost_lease[RING_KIND_COUNT], holds_spare, closed;
    unsigned quarter;
    uint64_t quarter_ends[SHM_ROUNDS_IN_RING]; /* a quarter is free once all have released this position */
    struct distance distance;
    int maker;                 /* the member that allocated the homes */
    struct arena_entry *entry; /* in its directory; NULL until found */
    struct shm *next_closed;
    struct shm_address *addresses; /* one per member */
    struct mailbox *mailbox;       /* NULL until the first post */
};

/* The sequence word of a call's lines is this, plus a multiple of their round's position. */
static inline uint64_t shm_call_sequence(const struct shm *shm, struct signature signature)
{
    return shm->salt + (signature.kind & ~(uint64_t)SIGNATURE_FOLLOWS) * UINT64_C(0xbf58476d1ce4e5b9) +
           signature.bytes;
}

/* Comes before each algorithm's run. */
static inline void shm_begin(struct shm *shm, struct signature signature)
{
    shm->signature = signature;
    shm->outcome = SHM_DONE;
    shm->call_start = shm->position;
    shm->call_sequence = shm_call_sequence(shm, signature);
}

static inline struct line_ring shm_home_ring(const struct shm *shm, int rank)
{
    return (struct line_ring){shm->homes[rank].lines, SHM_HOME_LINES - 1};
}

/* The ring in which a member's line is, as far as can be known before it has been published. */
static inline struct line_ring shm_ring_of(const struct shm *shm, int rank, uint64_t position)
{
    const struct shm_anchor *anchor = &shm->anchors[rank];
    if (atomic_load_explicit(&anchor->last_at_home, memory_order_acquire) - 1 >= position - 1)
        return shm_home_ring(shm, rank);
    return (struct line_ring){
        (struct shm_line *)(shm->segments + atomic_load_explicit(&anchor->offset, memory_order_relaxed)),
        shm->long_mask};
}

static inline struct shm_line *ring_line(struct line_ring ring, uint64_t position)
{
    return &ring.lines[position & ring.mask];
}

static inline const struct arena_head *shm_head(const struct shm *shm, int rank)
{
    return arena_head(shm->arena, shm->members.in_arena[rank]);
}

/* The rank `distance` places after this one, for a distance below the rank count. */
static inline int shm_ahead(const struct shm *shm, int distance)
{
    const int peer = shm->rank + distance;
    return peer < shm->ranks ? peer : peer - shm->ranks;
}

static inline int shm_behind(const struct shm *shm, int distance)
{
    const int peer = shm->rank - distance;
    return peer >= 0 ? peer : peer + shm->ranks;
}
