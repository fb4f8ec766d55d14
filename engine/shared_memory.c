/* The memory is an anonymous file that the node's first rank makes and the others open through /proc. It has
 * no name to leave behind, only the same user can reach it, and it does not depend on the size of /dev/shm.
 */
#include "engine/shared_memory.h"

#include "algos/shm/cma.h"
#include "base/file.h"

#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* A probe that finds a message may return without making progress. */
enum { UNUSED_TAG = 32767 };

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
    /* The owner allocates its segment: it lands in the owner's NUMA node, and cannot fault for lack of
     * memory.
     */
    if (fallocate(descriptor, 0, (off_t)shm->segment_bytes * shm->rank, (off_t)shm->segment_bytes) != 0)
        return false;
    char *segments = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (segments == MAP_FAILED)
        return false;
    madvise(segments, bytes, MADV_DONTDUMP);
    shm_attach(shm, segments);
#ifdef MADV_POPULATE_WRITE
    madvise(shm->own_segment, shm->segment_bytes, MADV_POPULATE_WRITE);
#endif
    return true;
}

static bool share_segments(struct group *group, struct shm *shm)
{
    const size_t bytes = shm->segment_bytes * (size_t)shm->ranks;
    struct file_place place = {0};
    int descriptor = shm->rank == 0 && file_size_allowed(bytes) ? create_file(bytes, &place) : -1;
    mpi.Bcast(&place, sizeof place, mpi.BYTE, 0, group->node);
    if (shm->rank != 0 && place.process)
        descriptor = open_file(&place);
    const bool mapped = group_agree(group, place.process && descriptor >= 0 && map_segments(shm, descriptor));
    if (descriptor >= 0)
        close(descriptor);
    return mapped;
}

/* Whether the node's ranks outnumber the processors that they may run on. A small communicator cannot tell,
 * so what a larger one has seen is remembered. */
static bool is_crowded(const struct group *group, int ranks)
{
    static atomic_bool seen_crowded;
    cpu_set_t own, all;
    if (sched_getaffinity(0, sizeof own, &own) != 0)
        memset(&own, 0xff, sizeof own);
    mpi.Allreduce(&own, &all, sizeof all, mpi.BYTE, mpi.BOR, group->node);
    if (CPU_COUNT(&all) < ranks)
        seen_crowded = true;
    return seen_crowded;
}

static void drive_progress(void *context)
{
    const struct group *group = context;
    int found;
    mpi.Iprobe(MPI_ANY_SOURCE, UNUSED_TAG, group->communicator, &found, MPI_STATUS_IGNORE);
}

struct shm *shared_memory_create(struct group *group, size_t memory_cap_bytes, bool willing)
{
    int rank, ranks;
    mpi.Comm_rank(group->node, &rank);
    mpi.Comm_size(group->node, &ranks);
    struct shm *shm = willing ? shm_allocate(rank, ranks, group->shape.ppn, memory_cap_bytes) : NULL;
    if (!group_agree(group, shm != NULL) || !shm || !share_segments(group, shm)) {
        shared_memory_destroy(shm);
        return NULL;
    }
    shm->progress = drive_progress;
    shm->progress_context = group;
    shm->crowded = is_crowded(group, shm->ranks);
    shm->single_copy = group_agree(group, cma_is_permitted(shm));
    return shm;
}

void shared_memory_destroy(struct shm *shm)
{
    if (shm && shm->segments)
        munmap(shm->segments, shm->segment_bytes * (size_t)shm->ranks);
    free(shm);
}
