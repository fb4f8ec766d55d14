#include "engine/world.h"

#include "algos/post/overflow.h"
#include "algos/workspace.h"
#include "base/extremes.h"
#include "engine/shared_memory.h"
#include "engine/vote.h"

#include <glob.h>
#include <stdlib.h>
#include <unistd.h>

enum { GUID_CAPACITY = 32, LEAST_TAG_LIMIT = 32767, MOST_RESERVED_BITS = 18 };

/* A port's first GID ends in its GUID. */
static bool read_port_guid(const char *path, uint64_t *guid)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    char gid[64] = "", *group = fgets(gid, sizeof gid, file);
    fclose(file);
    *guid = 0;
    while (group) {
        *guid = *guid << 16 | strtoul(group, &group, 16);
        group = *group == ':' ? group + 1 : NULL;
    }
    return *guid != 0;
}

static int find_own_host(const struct fabric *fabric)
{
    uint64_t guids[GUID_CAPACITY];
    int guid_count = 0;
    glob_t paths = {0};
    if (glob("/sys/class/infiniband/*/ports/*/gids/0", 0, NULL, &paths) == 0)
        for (size_t index = 0; index < paths.gl_pathc && guid_count < GUID_CAPACITY; index++)
            guid_count += read_port_guid(paths.gl_pathv[index], &guids[guid_count]);
    globfree(&paths);
    char name[MPI_MAX_PROCESSOR_NAME + 1] = "";
    int length;
    mpi.Get_processor_name(name, &length);
    return fabric_find_host(fabric, guids, guid_count, name);
}

static void find_hosts(struct world *world)
{
    for (int node = 0; node < world->nodes; node++)
        world->hosts[node] = FABRIC_NONE;
    if (world->node_ranks[0] == world->rank)
        world->hosts[world->node_of[world->rank]] = find_own_host(world->options.fabric);
    mpi.Allreduce(MPI_IN_PLACE, world->hosts, world->nodes, mpi.INT, mpi.MAX, world->communicator);
}

static void find_nodes(struct world *world, MPI_Comm node)
{
    mpi.Allgather(&world->rank, 1, mpi.INT, world->node_ranks, 1, mpi.INT, node);
    mpi.Allgather(world->node_ranks, 1, mpi.INT, world->node_of, 1, mpi.INT, world->communicator);
    for (int rank = 0; rank < world->ranks; rank++)
        world->node_of[rank] =
            world->node_of[rank] == rank ? world->nodes++ : world->node_of[world->node_of[rank]];
}

/* Collectives use the lower half of the tags. Only MPI_COMM_WORLD is sure to know the limit. */
static unsigned find_number_bits(MPI_Comm communicator)
{
    int *limit, found = 0;
    mpi.Comm_get_attr(mpi_api_has_world() ? mpi.COMM_WORLD : communicator, MPI_TAG_UB, &limit, &found);
    const unsigned tags = (unsigned)(found ? *limit : LEAST_TAG_LIMIT) + 1;
    return 31 - (unsigned)__builtin_clz(tags) - 1 - WORLD_SIGNATURE_BITS;
}

/* A probe that finds a message may return without making progress, so it is for a tag that nothing uses. */
static void drive_progress(void *context)
{
    const struct world *world = context;
    int found;
    mpi.Iprobe(MPI_ANY_SOURCE, 1 << (world->number_bits + WORLD_SIGNATURE_BITS), world->communicator, &found,
               MPI_STATUS_IGNORE);
}

_Noreturn void world_stop(const struct world *world, const char *message)
{
    /* Many ranks may notice the same fault. One per node speaks, and the others give it time. */
    if (world->arena && atomic_exchange(&arena_head(world->arena, 0)->stopping, true))
        sleep(1);
    else
        error_print("%s", message);
    mpi_api_abort();
}

static void stop(void *context, const char *message)
{
    world_stop(context, message);
}

static struct world *allocate(MPI_Comm communicator, MPI_Comm node, const struct world_options *options)
{
    struct world *world = malloc(sizeof *world);
    if (!world)
        return NULL;
    *world = (struct world){.communicator = communicator,
                            .leaders = mpi.COMM_NULL,
                            .options = *options,
                            .lock = PTHREAD_MUTEX_INITIALIZER};
    mpi.Comm_group(communicator, &world->mpi_group);
    mpi.Comm_rank(communicator, &world->rank);
    mpi.Comm_size(communicator, &world->ranks);
    mpi.Comm_size(node, &world->node_size);
    world->node_of = calloc((size_t)world->ranks, sizeof *world->node_of);
    world->node_ranks = calloc((size_t)world->node_size, sizeof *world->node_ranks);
    world->hosts = options->fabric ? calloc((size_t)world->ranks, sizeof *world->hosts) : NULL;
    world->reserved_numbers = calloc((size_t)1 << MOST_RESERVED_BITS >> 6, sizeof *world->reserved_numbers);
    return world;
}

static bool is_complete(const struct world *world)
{
    return world && world->node_of && world->node_ranks && (world->hosts || !world->options.fabric) &&
           world->reserved_numbers && workspace_try();
}

/* Made later, it could wait for an MPI_Comm_idup that only some ranks have started. */
static void find_leaders(struct world *world)
{
    const bool leads = world->node_ranks[0] == world->rank;
    const bool is_made = mpi.Comm_split(world->communicator, leads ? 0 : MPI_UNDEFINED, world->rank,
                                        &world->leaders) == MPI_SUCCESS;
    if (!is_made)
        world->leaders = mpi.COMM_NULL;
    world->has_leaders = vote_all(world->communicator, is_made);
}

static void equip(struct world *world, MPI_Comm node)
{
    int least[] = {!world->options.threaded, (int)find_number_bits(world->communicator), -world->node_size};
    mpi.Allreduce(MPI_IN_PLACE, least, sizeof least / sizeof *least, mpi.INT, mpi.MIN, world->communicator);
    const bool threaded = !least[0], shares_nodes = -least[2] > 1;
    world->options.threaded = threaded;
    world->number_bits = (unsigned)least_of((size_t)least[1], threaded ? MOST_RESERVED_BITS : SIZE_MAX);
    find_nodes(world, node);
    if (world->hosts)
        find_hosts(world);
    if (world->options.wants_leaders && shares_nodes && world->nodes > 1)
        find_leaders(world);
    if (world->options.wants_shared_memory && shares_nodes)
        world->arena = shared_memory_create(world->communicator, node, world->options.cap_bytes, threaded);
    if (world->arena) {
        world->arena->hooks = (struct arena_hooks){drive_progress, stop, world};
        world->arena->patience_seconds = world->options.patience_seconds;
        network_open(&world->network, world->communicator, world->node_ranks,
                     1 << (world->number_bits + WORLD_SIGNATURE_BITS));
    }
}

struct world *world_create(MPI_Comm communicator, const struct world_options *options)
{
    MPI_Comm node;
    const bool has_node =
        mpi.Comm_split_type(communicator, MPI_COMM_TYPE_SHARED, 0, mpi.INFO_NULL, &node) == MPI_SUCCESS;
    struct world *world = has_node ? allocate(communicator, node, options) : NULL;
    const bool complete = vote_all(communicator, is_complete(world)) && world;
    if (complete)
        equip(world, node);
    if (has_node)
        mpi.Comm_free(&node);
    if (complete)
        return world;
    if (world)
        world_destroy(world);
    else
        mpi.Comm_free(&communicator);
    return NULL;
}

bool world_is_sending(struct world *world)
{
    int finalized;
    mpi.Finalized(&finalized);
    return !finalized && world->arena && !overflow_reap(&world->network.posts);
}

void world_destroy(struct world *world)
{
    /* Open MPI 5 deletes some attributes at a point where it no longer frees communicators. */
    int finalized;
    mpi.Finalized(&finalized);
    shared_memory_destroy(world->arena);
    if (!finalized && world->leaders != mpi.COMM_NULL)
        mpi.Comm_free(&world->leaders);
    if (!finalized) {
        mpi.Group_free(&world->mpi_group);
        mpi.Comm_free(&world->communicator);
    }
    free(world->node_of);
    free(world->node_ranks);
    free(world->hosts);
    free(world->reserved_numbers);
    free(world);
}
