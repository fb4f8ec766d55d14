/* Shared memory between the ranks of one node.
 *
 * Each rank owns a segment that only it writes and that every rank reads, so no line has two writers. A
 * segment has two rings: cache lines that carry a sequence number beside their payload, and plain bulk bytes.
 * Work proceeds in rounds (see round.h), which every rank opens in the same order and with the same sizes. A
 * round is therefore at the same place on every segment, and no positions are ever exchanged. */
#pragma once

#include "algos/call.h"
#include "algos/shm/distance.h"

#include <stdatomic.h>
#include <sys/types.h>

enum {
    SHM_LINE_BYTES = 64,
    SHM_LINE_PAYLOAD_BYTES = SHM_LINE_BYTES - sizeof(uint64_t),
    SHM_INLINE_BYTES = 4096,    /* the longest part that travels in cache lines */
    SHM_WORK_BYTES = 256 << 10, /* the longest chunk of a reduction */
};

struct shm_line {
    _Alignas(SHM_LINE_BYTES) _Atomic uint64_t sequence;
    char payload[SHM_LINE_PAYLOAD_BYTES];
};

enum shm_ring_kind { SHM_LINES, SHM_BULK, SHM_RING_COUNT };

/* The start of a segment. */
struct shm_head {
    _Atomic uint64_t
        released[SHM_RING_COUNT]; /* the owner reads no segment before these positions any more */
    _Alignas(2 * SHM_LINE_BYTES) pid_t process;
    uint64_t *secret_address, secret;     /* lets a peer prove that `process` is the owner */
    _Alignas(2048) _Atomic uint64_t idle; /* see distance.h */
};

/* Positions count bytes and never wrap; a position's place is its remainder. */
struct shm_ring {
    uint64_t next, writable_until;
    size_t bytes, start; /* a power of two, and its offset in a segment */
};

struct shm {
    int rank, ranks;
    char *segments, *own_segment;
    size_t segment_bytes;
    struct shm_ring rings[SHM_RING_COUNT];
    size_t inline_part_bytes, bulk_part_bytes; /* the longest parts of a round that has one for each rank */
    bool single_copy;                          /* the same on all ranks of the node */
    bool single_copy_lost;                     /* it worked at set-up and has failed since */
    bool crowded;                    /* more ranks than processors, so a waiting rank yields at once */
    bool truncated;                  /* set by an algorithm that was sent more than this rank has room for */
    void (*progress)(void *context); /* lets the MPI work while this rank waits */
    void *progress_context;
    uint64_t secret;
    unsigned polls, next_unpacked;
    uint64_t next_distance_sample; /* a position in the bulk ring */
    struct distance distance;
    _Alignas(SHM_LINE_BYTES) char unpacked[2][SHM_INLINE_BYTES];
    _Alignas(SHM_LINE_BYTES) char work[2][SHM_WORK_BYTES];
    size_t expected_bytes[]; /* for each rank; free for one call's use, like `work` */
};

/* What a rank keeps for one communicator with `ppn` ranks on the node. Rings shrink to suit a small cap;
 * zero means that even the smallest do not fit. */
size_t shm_bytes(int ppn, size_t memory_cap_bytes);

/* The length of the bulk ring where no cap shrinks it. */
size_t shm_ring_bytes(int ppn);

/* Allocates one rank's state, with rings that suit `ppn` and the cap. Returns NULL if none fit, or when out
 * of memory. The caller sets `progress`, maps the segments and attaches them, and frees the result with
 * free(). */
struct shm *shm_allocate(int rank, int ranks, int ppn, size_t memory_cap_bytes);

/* `segments` is zeroed shared memory of segment_bytes for each rank. No rank may use it until all have
 * attached. */
void shm_attach(struct shm *shm, char *segments);

static inline char *shm_segment(const struct shm *shm, int rank)
{
    return shm->segments + (size_t)rank * shm->segment_bytes;
}

static inline const struct shm_head *shm_head(const struct shm *shm, int rank)
{
    return (const struct shm_head *)shm_segment(shm, rank);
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
