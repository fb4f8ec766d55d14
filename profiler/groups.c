#include "profiler/groups.h"

#include "algos/shm/place.h"
#include "base/clock.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

/* Programs count on MPI_Comm_free not to wait for other ranks, so it does that only briefly. */
static const double free_patience_seconds = 0.05;

pthread_mutex_t profiler_lock = PTHREAD_MUTEX_INITIALIZER;

static MPI_Group world_group;
static int *node_of;         /* for each rank of the world, the lowest on its node */
static struct place *places; /* for each rank of the world */
static void *tree;
static struct watched *freed; /* by the program, but not yet in the MPI */

void groups_start(MPI_Comm world)
{
    MPI_Comm node;
    int lowest, ranks, index;
    mpi.Comm_rank(world, &lowest);
    mpi.Comm_size(world, &ranks);
    mpi.Comm_group(world, &world_group);
    mpi.Comm_split_type(world, MPI_COMM_TYPE_SHARED, 0, mpi.INFO_NULL, &node);
    mpi.Bcast(&lowest, 1, mpi.INT, 0, node);
    mpi.Comm_rank(node, &index);
    mpi.Comm_free(&node);
    node_of = profiler_require(calloc((size_t)ranks, sizeof *node_of));
    mpi.Allgather(&lowest, 1, mpi.INT, node_of, 1, mpi.INT, world);
    const struct place own = place_of_process(index, &(struct error){0});
    places = profiler_require(calloc((size_t)ranks, sizeof own));
    mpi.Allgather(&own, sizeof own, mpi.BYTE, places, sizeof own, mpi.BYTE, world);
}

static const struct place *place_of_member(const void *members, int rank)
{
    return &places[((const int *)members)[rank]];
}

static int compare_nodes(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

/* Returns false if some rank belongs to another job, which may have no profiler. */
static bool find_shape(struct watched *watched)
{
    MPI_Group group;
    const int ranks = watched->ranks;
    int *members = profiler_require(calloc(2 * (size_t)ranks, sizeof *members)), *nodes = members + ranks;
    for (int rank = 0; rank < ranks; rank++)
        nodes[rank] = rank;
    mpi.Comm_group(watched->arrivals.handle, &group);
    mpi.Group_translate_ranks(group, ranks, nodes, world_group, members);
    mpi.Group_free(&group);
    bool is_within = true;
    for (int rank = 0; rank < ranks; rank++) {
        is_within &= members[rank] != MPI_UNDEFINED;
        nodes[rank] = members[rank] == MPI_UNDEFINED ? -1 : node_of[members[rank]];
    }
    qsort(nodes, (size_t)ranks, sizeof *nodes, compare_nodes);
    for (int rank = 0, on_node = 0; rank < ranks; rank++) {
        on_node = rank && nodes[rank] == nodes[rank - 1] ? on_node + 1 : 1;
        watched->shape.nodes += on_node == 1;
        watched->shape.ppn = on_node > watched->shape.ppn ? on_node : watched->shape.ppn;
    }
    watched->is_spread =
        is_within && watched->shape.nodes == 1 && places_are_spread(place_of_member, members, ranks);
    free(members);
    return is_within;
}

static int compare_handles(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(MPI_Comm));
}

struct watched *groups_find(MPI_Comm handle)
{
    struct watched **found = tfind(&handle, &tree, compare_handles);
    if (found)
        return *found;
    struct watched *watched = profiler_require(calloc(1, sizeof *watched));
    int is_inter;
    watched->arrivals.handle = handle;
    mpi.Comm_rank(handle, &watched->rank);
    mpi.Comm_size(handle, &watched->ranks);
    mpi.Comm_test_inter(handle, &is_inter);
    watched->obstacle = !find_shape(watched) || is_inter ? FALLBACK_INTERCOMMUNICATOR
                        : watched->ranks == 1            ? FALLBACK_ONE_RANK
                                                         : FALLBACK_NONE;
    watched->is_compared = watched->obstacle == FALLBACK_NONE;
    watched->arrivals.shares_clock = watched->shape.nodes == 1;
    profiler_require(tsearch(watched, &tree, compare_handles));
    return watched;
}

static bool collect(struct watched *watched)
{
    pthread_mutex_lock(&profiler_lock);
    const bool is_idle = arrivals_collect(&watched->arrivals);
    pthread_mutex_unlock(&profiler_lock);
    return is_idle;
}

static void put_off(struct watched *watched)
{
    pthread_mutex_lock(&profiler_lock);
    watched->next_freed = freed;
    freed = watched;
    pthread_mutex_unlock(&profiler_lock);
}

/* Freeing runs the program's callbacks, which may call the MPI, so it happens without the lock. */
static void free_what_was_put_off(void)
{
    pthread_mutex_lock(&profiler_lock);
    struct watched *list = freed;
    freed = NULL;
    pthread_mutex_unlock(&profiler_lock);
    for (struct watched *watched; (watched = list);) {
        list = watched->next_freed;
        if (collect(watched)) {
            mpi.Comm_free(&watched->arrivals.handle);
            free(watched);
        } else {
            put_off(watched);
        }
    }
}

/* Not every MPI keeps a freed communicator alive for a collective that is under way on it. */
int groups_free(int (*destroy)(MPI_Comm *), MPI_Comm *handle, bool may_wait)
{
    free_what_was_put_off();
    pthread_mutex_lock(&profiler_lock);
    struct watched **found = *handle == mpi.COMM_WORLD ? NULL : tfind(handle, &tree, compare_handles);
    struct watched *watched = found ? *found : NULL;
    if (watched) {
        tdelete(handle, &tree, compare_handles);
        arrivals_send_rest(&watched->arrivals);
    }
    pthread_mutex_unlock(&profiler_lock);
    for (const double end = clock_seconds() + free_patience_seconds; watched && !collect(watched);)
        if (!may_wait && clock_seconds() > end) {
            put_off(watched);
            *handle = mpi.COMM_NULL;
            return MPI_SUCCESS;
        }
    free(watched);
    return destroy(handle);
}

static void send_rest(const void *node, VISIT visit, int depth)
{
    (void)depth;
    if (visit == postorder || visit == leaf)
        arrivals_send_rest(&(*(struct watched *const *)node)->arrivals);
}

static void await(void *watched)
{
    while (!collect(watched))
        continue;
    free(watched);
}

void groups_finish(void)
{
    twalk(tree, send_rest);
    tdestroy(tree, await);
    tree = NULL;
    while (freed)
        free_what_was_put_off();
    mpi.Group_free(&world_group);
    free(node_of);
    free(places);
}
