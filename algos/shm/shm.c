/* Sets the boards up. The memory is an anonymous file that the node's first rank makes and the others open
 * through /proc: it has no name to leave behind, only the same user can reach it, and it does not depend on
 * the size of /dev/shm. */
#include "algos/shm/shm.h"
#include "algos/shm/cma.h"
#include "base/file.h"

#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    PAGE_BYTES = 4096,  /* where pages are larger, neighbouring boards merely share one */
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

static struct shm *allocate(const struct team *team, struct geometry geometry)
{
    struct shm *shm;
    const size_t bytes = sizeof *shm + (size_t)team->shape.ppn * sizeof *shm->expected_bytes;
    if (!geometry.line_bytes || posix_memalign((void **)&shm, _Alignof(struct shm), bytes) != 0)
        return NULL;
    memset(shm, 0, offsetof(struct shm, unpacked));
    mpi.Comm_rank(team->node, &shm->rank);
    mpi.Comm_size(team->node, &shm->ranks);
    shm->progress = team->communicator;
    shm->rings[SHM_LINES] = (struct shm_ring){0, geometry.line_bytes, geometry.line_bytes, PAGE_BYTES};
    shm->rings[SHM_BULK] =
        (struct shm_ring){0, geometry.bulk_bytes, geometry.bulk_bytes, PAGE_BYTES + geometry.line_bytes};
    shm->segment_bytes = PAGE_BYTES + geometry.line_bytes + geometry.bulk_bytes;
    const size_t parts = (size_t)shm->ranks * ROUNDS_IN_RING;
    shm->inline_part_bytes = geometry.line_bytes / parts / SHM_LINE_BYTES * SHM_LINE_PAYLOAD_BYTES;
    shm->bulk_part_bytes = geometry.bulk_bytes / parts / SHM_LINE_BYTES * SHM_LINE_BYTES;
    return shm;
}

struct file_place {
    int64_t process, descriptor, device, inode;
};

static int create_file(size_t bytes, struct file_place *place)
{
    const int descriptor = memfd_create("tutti", MFD_CLOEXEC);
    struct stat status;
    if (descriptor >= 0 && fchmod(descriptor, S_IRUSR | S_IWUSR) == 0 &&
        ftruncate(descriptor, (off_t)bytes) == 0 && fstat(descriptor, &status) == 0)
        *place = (struct file_place){getpid(), descriptor, (int64_t)status.st_dev, (int64_t)status.st_ino};
    return descriptor;
}

static int open_file(const struct file_place *place)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%ld/fd/%ld", (long)place->process, (long)place->descriptor);
    /* In another PID namespace the path may be some other process's file, which must not even be opened. */
    struct stat status;
    if (stat(path, &status) != 0 || (int64_t)status.st_dev != place->device ||
        (int64_t)status.st_ino != place->inode)
        return -1;
    return open(path, O_RDWR | O_CLOEXEC);
}

static bool map_segments(struct shm *shm, int descriptor)
{
    const size_t bytes = shm->segment_bytes * (size_t)shm->ranks;
    /* The owner allocates its board: it lands in the owner's NUMA node, and cannot fault for lack of memory.
     */
    if (fallocate(descriptor, 0, (off_t)shm->segment_bytes * shm->rank, (off_t)shm->segment_bytes) != 0)
        return false;
    char *segments = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (segments == MAP_FAILED)
        return false;
    madvise(segments, bytes, MADV_DONTDUMP);
    shm->segments = segments;
    shm->own_segment = shm_segment(shm, shm->rank);
#ifdef MADV_POPULATE_WRITE
    madvise(shm->own_segment, shm->segment_bytes, MADV_POPULATE_WRITE);
#endif
    struct shm_head *head = (struct shm_head *)shm->own_segment;
    head->process = getpid();
    if (getrandom(&shm->secret, sizeof shm->secret, GRND_NONBLOCK) == sizeof shm->secret) {
        head->secret = shm->secret;
        head->secret_address = &shm->secret;
    }
    return true;
}

static bool share_segments(struct team *team, struct shm *shm)
{
    const size_t bytes = shm->segment_bytes * (size_t)shm->ranks;
    struct file_place place = {0};
    int descriptor = shm->rank == 0 && file_size_allowed(bytes) ? create_file(bytes, &place) : -1;
    mpi.Bcast(&place, sizeof place, mpi.BYTE, 0, team->node);
    if (shm->rank != 0 && place.process)
        descriptor = open_file(&place);
    const bool mapped = team_agree(team, place.process && descriptor >= 0 && map_segments(shm, descriptor));
    if (descriptor >= 0)
        close(descriptor);
    return mapped;
}

/* Whether the node's ranks outnumber the processors that they may run on. A small communicator cannot tell,
 * so what a larger one has seen is remembered. */
static bool is_crowded(const struct team *team, int ranks)
{
    static atomic_bool seen_crowded;
    cpu_set_t own, all;
    if (sched_getaffinity(0, sizeof own, &own) != 0)
        memset(&own, 0xff, sizeof own);
    mpi.Allreduce(&own, &all, sizeof all, mpi.BYTE, mpi.BOR, team->node);
    if (CPU_COUNT(&all) < ranks)
        seen_crowded = true;
    return seen_crowded;
}

struct shm *shm_create(struct team *team, size_t memory_cap_bytes, bool willing)
{
    struct shm *shm = willing ? allocate(team, choose_geometry(team->shape.ppn, memory_cap_bytes)) : NULL;
    if (!team_agree(team, shm != NULL) || !shm || !share_segments(team, shm)) {
        shm_destroy(shm);
        return NULL;
    }
    shm->crowded = is_crowded(team, shm->ranks);
    shm->single_copy = team_agree(team, cma_is_permitted(shm));
    return shm;
}

void shm_destroy(struct shm *shm)
{
    if (shm && shm->segments)
        munmap(shm->segments, shm->segment_bytes * (size_t)shm->ranks);
    free(shm);
}
