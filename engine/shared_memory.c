#include "engine/shared_memory.h"

#include "algos/shm/channel.h"
#include "algos/shm/cma.h"
#include "engine/node_memory.h"
#include "engine/vote.h"

#include <sched.h>
#include <sys/mman.h>

/* Each rank publishes its own place, so TUTTI_NODE_SHAPE need not be the same on all. */
static struct place own_place(int rank)
{
    struct error error;
    const struct place place = place_of_process(rank, &error);
    if (*error.message && rank == 0)
        error_print("TUTTI_NODE_SHAPE is ignored: %s", error.message);
    return place;
}

static struct arena *map(MPI_Comm node, int rank, int ranks, const struct arena_plan *plan)
{
    const size_t bytes = plan->segment_bytes * (size_t)ranks;
    char *segments = node_memory_map(node, bytes);
    if (!segments)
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
    const struct arena_plan plan = arena_plan(ranks, cap_bytes, node_memory_limit_bytes(node), threaded);
    struct arena *arena = map(node, rank, ranks, &plan);
    const bool mapped = vote_all(all, arena != NULL);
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
