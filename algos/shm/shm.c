#include "algos/shm/shm.h"

#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

enum {
    PAGE_BYTES = 4096,  /* where pages are larger, neighbouring segments merely share one */
    ROUNDS_IN_RING = 4, /* the largest round leaves room for a writer to run ahead */
    FEW_RANKS = 16,
};

struct geometry {
    size_t line_bytes, bulk_bytes;
};

static size_t kept_bytes(struct geometry geometry)
{
    return PAGE_BYTES + geometry.line_bytes + geometry.bulk_bytes + sizeof(struct shm);
}

static struct geometry choose_geometry(int ranks, size_t memory_cap_bytes)
{
    size_t least_bytes = PAGE_BYTES;
    while (least_bytes < (size_t)ranks * ROUNDS_IN_RING * SHM_LINE_BYTES)
        least_bytes *= 2;
    struct geometry geometry = {ranks <= FEW_RANKS ? 128 << 10 : 512 << 10,
                                ranks <= FEW_RANKS ? 1 << 20 : 2 << 20};
    for (; geometry.line_bytes >= least_bytes; geometry.line_bytes /= 2, geometry.bulk_bytes /= 2)
        if (kept_bytes(geometry) <= memory_cap_bytes)
            return geometry;
    return (struct geometry){0};
}

size_t shm_bytes(int ppn, size_t memory_cap_bytes)
{
    const struct geometry geometry = choose_geometry(ppn, memory_cap_bytes);
    return geometry.line_bytes ? kept_bytes(geometry) : 0;
}

size_t shm_ring_bytes(int ppn)
{
    return choose_geometry(ppn, SIZE_MAX).bulk_bytes;
}

struct shm *shm_allocate(int rank, int ranks, int ppn, size_t memory_cap_bytes)
{
    const struct geometry geometry = choose_geometry(ppn, memory_cap_bytes);
    struct shm *shm;
    const size_t bytes = sizeof *shm + (size_t)ranks * sizeof *shm->expected_bytes;
    if (!geometry.line_bytes || posix_memalign((void **)&shm, _Alignof(struct shm), bytes) != 0)
        return NULL;
    memset(shm, 0, offsetof(struct shm, unpacked));
    shm->rank = rank;
    shm->ranks = ranks;
    shm->rings[SHM_LINES] = (struct shm_ring){0, geometry.line_bytes, geometry.line_bytes, PAGE_BYTES};
    shm->rings[SHM_BULK] =
        (struct shm_ring){0, geometry.bulk_bytes, geometry.bulk_bytes, PAGE_BYTES + geometry.line_bytes};
    shm->segment_bytes = PAGE_BYTES + geometry.line_bytes + geometry.bulk_bytes;
    const size_t parts = (size_t)shm->ranks * ROUNDS_IN_RING;
    shm->inline_part_bytes = geometry.line_bytes / parts / SHM_LINE_BYTES * SHM_LINE_PAYLOAD_BYTES;
    shm->bulk_part_bytes = geometry.bulk_bytes / parts / SHM_LINE_BYTES * SHM_LINE_BYTES;
    return shm;
}

void shm_attach(struct shm *shm, char *segments)
{
    shm->segments = segments;
    shm->own_segment = shm_segment(shm, shm->rank);
    struct shm_head *head = (struct shm_head *)shm->own_segment;
    head->process = getpid();
    if (getrandom(&shm->secret, sizeof shm->secret, GRND_NONBLOCK) == sizeof shm->secret) {
        head->secret = shm->secret;
        head->secret_address = &shm->secret;
    }
}
