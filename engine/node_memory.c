#include "engine/node_memory.h"

#include "base/extremes.h"
#include "engine/vote.h"

#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    ADDRESS_SPACE_FRACTION = 16, /* that one mapping may take under `ulimit -v` */
    PIECE_BYTES = 256 << 10,
};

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
size_t node_memory_limit_bytes(MPI_Comm node)
{
    int64_t limit_bytes =
        (int64_t)least_of(limit_of(RLIMIT_AS, ADDRESS_SPACE_FRACTION), limit_of(RLIMIT_FSIZE, 2));
    mpi.Allreduce(MPI_IN_PLACE, &limit_bytes, 1, mpi.INT64_T, mpi.MIN, node);
    return (size_t)limit_bytes;
}

static char *map(int descriptor, size_t bytes)
{
    const int flags = descriptor >= 0 ? MAP_SHARED | MAP_NORESERVE : MAP_PRIVATE | MAP_ANONYMOUS;
    char *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, flags, descriptor, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

char *node_memory_map(MPI_Comm node, size_t bytes)
{
    int rank;
    mpi.Comm_rank(node, &rank);
    struct file_place place = {0};
    int descriptor = rank == 0 && bytes ? create_file(bytes, &place) : -1;
    mpi.Bcast(&place, sizeof place, mpi.BYTE, 0, node);
    if (rank != 0 && place.process)
        descriptor = open_file(&place);
    char *memory = place.process && descriptor >= 0 ? map(descriptor, bytes) : NULL;
    mpi.Barrier(node); /* the others open the file through the first rank's descriptor */
    if (descriptor >= 0)
        close(descriptor);
    return memory;
}

/* Returns the node's memory, or NULL on all its ranks. `writes` tells its first rank. */
static char *map_for_node(MPI_Comm all, size_t bytes, bool *writes)
{
    MPI_Comm node;
    int rank;
    if (mpi.Comm_split_type(all, MPI_COMM_TYPE_SHARED, 0, mpi.INFO_NULL, &node) != MPI_SUCCESS)
        return NULL;
    char *memory = node_memory_map(node, bytes <= node_memory_limit_bytes(node) ? bytes : 0);
    if (!vote_all(node, memory != NULL) && memory) {
        munmap(memory, bytes);
        memory = NULL;
    }
    mpi.Comm_rank(node, &rank);
    *writes = rank == 0;
    mpi.Comm_free(&node);
    return memory;
}

char *node_memory_broadcast(MPI_Comm all, const char *data, size_t bytes)
{
    int rank;
    bool writes = true;
    mpi.Comm_rank(all, &rank);
    char *memory = map_for_node(all, bytes, &writes), *piece = malloc(PIECE_BYTES);
    if (!memory) {
        memory = map(-1, bytes);
        writes = true;
    }
    const bool has_room = vote_all(all, memory && piece) && memory && piece;
    for (size_t offset = 0; has_room && offset < bytes; offset += PIECE_BYTES) {
        const size_t length = least_of(bytes - offset, PIECE_BYTES);
        if (rank == 0)
            memcpy(piece, data + offset, length);
        mpi.Bcast(piece, (int)length, mpi.BYTE, 0, all);
        if (writes)
            memcpy(memory + offset, piece, length);
    }
    free(piece);
    mpi.Barrier(all);
    if (!has_room && memory)
        munmap(memory, bytes);
    return has_room ? memory : NULL;
}
