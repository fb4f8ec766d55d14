/* The memory is an anonymous file that the node's first rank makes and the others open through /proc. It has
 * no name to leave behind, only the same user can reach it, and it does not depend on the size of /dev/shm.
 */
#include "engine/shared_memory.h"

#include "algos/shm/channel.h"
#include "algos/shm/cma.h"
#include "engine/vote.h"

#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

/* Every rank maps the whole arena. Under `ulimit -v` that may take this fraction of its address space. */
enum { ADDRESS_SPACE_FRACTION = 16 };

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

static size_t limit_of(int resource, size_t fraction)
{
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur < INT64_MAX ? limit.rlim_cur / fraction
                                                                          : INT64_MAX;
}

/* A file that outgrew its limit would raise SIGXFSZ. */
static struct arena_plan agree_on_plan(MPI_Comm node, int ranks, size_t cap_bytes, bool threaded)
{
    int64_t limit_bytes =
        (int64_t)least_of(limit_of(RLIMIT_AS, ADDRESS_SPACE_FRACTION), limit_of(RLIMIT_FSIZE, 2));
    mpi.Allreduce(MPI_IN_PLACE, &limit_bytes, 1, mpi.INT64_T, mpi.MIN, node);
    return arena_plan(ranks, cap_bytes, (size_t)limit_bytes, threaded);
}

/* Each rank publishes its own place, so TUTTI_NODE_SHAPE need not be the same on all. */
static struct place own_place(int rank)
{
    struct error error;
    const struct place place = place_of_process(rank, &error);
    if (*error.message && rank == 0)
        error_print("TUTTI_NODE_SHAPE is ignored: %s", error.message);
    return place;
}

static struct arena *map(int descriptor, int rank, int ranks, const struct arena_plan *plan)
{
    const size_t bytes = plan->segment_bytes * (size_t)ranks;
    char *segments = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE, descriptor, 0);
    if (segments == MAP_FAILED)
        return NULL;
    madvise(segments, bytes, MADV_DONTDUMP);
    madvise(segments, bytes, MADV_NOHUGEPAGE); /* a huge page would make unused rings resident */
    struct arena *arena = arena_attach(segments, rank, ranks, plan, own_place(rank));
    if (!arena)
        munmap(segments, bytes);
    return arena;
}

/* Whether the node's ranks outnumber the processors that they may run on. */
static bool is_crowded(MPI_Comm node, int ranks)
{
    cpu_set_t own = place_own_processors(), all;
    mpi.Allreduce(&own, &all, sizeof all, mpi.BYTE, mpi.BOR, node);
    return CPU_COUNT(&all) < ranks;
}

struct arena *shared_memory_create(MPI_Comm all, MPI_Comm node, size_t cap_bytes, bool threaded)
{
    int rank, ranks;
    mpi.Comm_rank(node, &rank);
    mpi.Comm_size(node, &ranks);
    const struct arena_plan plan = agree_on_plan(node, ranks, cap_bytes, threaded);
    struct file_place place = {0};
    int descriptor =
        rank == 0 && plan.segment_bytes ? create_file(plan.segment_bytes * (size_t)ranks, &place) : -1;
    mpi.Bcast(&place, sizeof place, mpi.BYTE, 0, node);
    if (rank != 0 && place.process)
        descriptor = open_file(&place);
    struct arena *arena = place.process && descriptor >= 0 ? map(descriptor, rank, ranks, &plan) : NULL;
    const bool mapped = vote_all(all, arena != NULL);
    if (descriptor >= 0)
        close(descriptor);
    if (!mapped || !arena) {
        shared_memory_destroy(arena);
        return NULL;
    }
    arena_map_neighbours(arena);
    arena->threaded = threaded;
    arena->crowded = is_crowded(node, ranks);
    arena->single_copy = vote_all(all, cma_is_permitted(arena));
    return arena;
}

void shared_memory_destroy(struct arena *arena)
{
    if (!arena)
        return;
    channel_forget_closed(arena);
    munmap(arena->segments, arena->plan.segment_bytes * (size_t)arena->ranks);
    arena_detach(arena);
}
