/* Times collectives under SimGrid's SMPI, on the two-level fat tree that `run` describes to it. SMPI's
 * attribute callbacks and shared windows are unreliable, so this makes the world by hand. Each rank must be a
 * thread, to have a workspace of its own.
 *
 * usage: simulated LEAVES HOSTS_PER_LEAF SPINES COLLECTIVE BYTES ALGORITHM...
 * Prints "ALGORITHM MICROSECONDS" for each. `native` is whatever SMPI's options select. */
#include "algos/registry.h"
#include "engine/team.h"
#include "fabric/builder.h"

#include <stdlib.h>
#include <time.h>

/* Lets the linter read this file with an ordinary mpi.h. */
#ifndef SMPI_SHARED_MALLOC
#define SMPI_SHARED_MALLOC malloc
#define SMPI_SHARED_FREE free
#endif

struct mpi_api mpi;

struct fat_tree {
    int leaves, hosts_per_leaf, spines;
};

static void require(bool condition, const char *message)
{
    if (!condition) {
        error_print("%s", message);
        exit(1);
    }
}

/* Polling would cost simulated time. */
static int test_by_waiting(MPI_Request *request, int *done, MPI_Status *status)
{
    *done = 1;
    return PMPI_Wait(request, status);
}

_Noreturn void world_stop(const struct world *world, const char *message)
{
    (void)world;
    require(false, message);
    abort();
}

/* What the executor and the planning use. */
static void bind_mpi(void)
{
#define BIND(name) .name = PMPI_##name
    mpi = (struct mpi_api){BIND(Isend),     BIND(Issend),      BIND(Irecv),
                           BIND(Get_count), BIND(Error_class), .Test = test_by_waiting,
                           .BYTE = MPI_BYTE};
}

static const char *name_of(char name[32], const char *stem, int number)
{
    snprintf(name, 32, "%s%d", stem, number);
    return name;
}

/* SimGrid climbs to the spine whose number is the destination's, modulo the spine count. A leaf's ports lead
 * to its hosts and then to the spines, and a spine's to the leaves. */
static void add_routes(struct fabric *fabric, struct fat_tree tree)
{
    struct error error;
    char name[32];
    for (int number = 0; number < tree.leaves * tree.hosts_per_leaf; number++) {
        const int host = fabric_find_name(fabric, name_of(name, "node", number));
        for (int node = 0; node < fabric->switch_count; node++) {
            int port = 1 + tree.hosts_per_leaf + number % tree.spines;
            if (fabric->nodes[node].level > 1)
                port = 1 + number / tree.hosts_per_leaf;
            else if (node == fabric_leaf(fabric, host))
                port = 1 + number % tree.hosts_per_leaf;
            require(fabric_set_route(fabric, node, fabric->nodes[host].first_port, port, &error),
                    error.message);
        }
    }
}

static struct fabric *build_fabric(struct fat_tree tree)
{
    struct fabric_builder *builder = fabric_builder_create();
    char name[32];
    for (int number = 0; number < tree.leaves; number++) {
        const int leaf = fabric_add_node(builder, FABRIC_SWITCH, name_of(name, "leaf", number), 0);
        for (int host = number * tree.hosts_per_leaf; host < (number + 1) * tree.hosts_per_leaf; host++)
            fabric_connect(builder, leaf,
                           fabric_add_node(builder, FABRIC_HOST, name_of(name, "node", host), 0));
        for (int spine = 0; spine < tree.spines; spine++)
            fabric_connect(builder, leaf,
                           fabric_add_node(builder, FABRIC_SWITCH, name_of(name, "spine", spine), 0));
    }
    struct fabric *fabric = NULL;
    struct error error;
    require(fabric_build(builder, &fabric, &error), error.message);
    add_routes(fabric, tree);
    require(fabric_unroutable_pairs(fabric) == 0, "the fat tree's routes are incomplete");
    return fabric;
}

static void join_team(struct team *team, struct world *world, const struct fabric *fabric)
{
    *world = (struct world){.communicator = MPI_COMM_WORLD,
                            .options = {.cap_bytes = SIZE_MAX, .fabric = fabric, .follows_cabling = true},
                            .node_ranks = &world->rank,
                            .node_size = 1,
                            .number_bits = 8,
                            .lock = PTHREAD_MUTEX_INITIALIZER};
    MPI_Comm_rank(MPI_COMM_WORLD, &world->rank);
    MPI_Comm_size(MPI_COMM_WORLD, &world->ranks);
    world->nodes = world->ranks;
    world->node_of = calloc((size_t)world->ranks, sizeof *world->node_of);
    world->hosts = calloc((size_t)world->ranks, sizeof *world->hosts);
    require(world->node_of && world->hosts, "out of memory");
    for (int rank = 0; rank < world->ranks; rank++)
        world->node_of[rank] = rank;
    char name[MPI_MAX_PROCESSOR_NAME];
    int length;
    MPI_Get_processor_name(name, &length);
    const int host = fabric_find_name(fabric, name);
    MPI_Allgather(&host, 1, MPI_INT, world->hosts, 1, MPI_INT, MPI_COMM_WORLD);
    // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): main frees the arrays
    struct group *group = group_find(world, world->node_of, world->ranks);
    require(group && group->meets & NEED_TOPOLOGY, "the job's hosts are not in the fat tree");
    team_open(team, group, 0, MPI_COMM_WORLD, false);
    static const struct rules *const no_rules; /* with one rank per host, there are no node phases */
    team->rules = &no_rules;
    team_plan_routes(team);
}

static int call_native(enum collective collective, const struct call *call)
{
    const int count = (int)(call->bytes / sizeof(double));
    switch (collective) {
    case COLLECTIVE_BCAST:
        return MPI_Bcast(call->output, count, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    case COLLECTIVE_ALLREDUCE:
        return MPI_Allreduce(call->input, call->output, count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    case COLLECTIVE_ALLGATHER:
        return MPI_Allgather(call->input, count, MPI_DOUBLE, call->output, count, MPI_DOUBLE, MPI_COMM_WORLD);
    case COLLECTIVE_ALLTOALL:
        return MPI_Alltoall(call->input, count, MPI_DOUBLE, call->output, count, MPI_DOUBLE, MPI_COMM_WORLD);
    default:
        return MPI_ERR_OTHER;
    }
}

static void sleep_until(double time)
{
    const long nanoseconds = (long)((time - MPI_Wtime()) * 1e9);
    const struct timespec delay = {nanoseconds / 1000000000, nanoseconds % 1000000000};
    nanosleep(&delay, NULL);
}

/* From a common start, which the simulator's one clock allows, until the last rank is done. */
static double time_call(struct team *team, const struct method *method, const struct call *call)
{
    double start = MPI_Wtime() + 1;
    MPI_Allreduce(MPI_IN_PLACE, &start, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    sleep_until(start);
    const int status =
        algorithm_is_native(method->algorithm)
            ? call_native(method->algorithm->collective, call)
            : team_run_carefully(team, method, call,
                                 signature_of(method->algorithm->collective, call->bytes, 0, 0));
    require(status == MPI_SUCCESS, "a call failed; bcast, allreduce, allgather and alltoall can be timed");
    double seconds = MPI_Wtime() - start;
    sleep_until(start + seconds + 1); /* so that the next messages disturb nobody */
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return seconds;
}

static int number(const char *text)
{
    return (int)strtol(text, NULL, 10);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    enum collective collective;
    require(argc > 6 && collective_parse(argv[4], &collective),
            "usage: simulated LEAVES HOSTS_PER_LEAF SPINES COLLECTIVE BYTES ALGORITHM...");
    bind_mpi();
    static struct fabric *fabric; /* shared by all ranks */
    if (!fabric)
        fabric = build_fabric((struct fat_tree){number(argv[1]), number(argv[2]), number(argv[3])});
    struct team team;
    struct world world;
    join_team(&team, &world, fabric);

    const size_t bytes = (size_t)number(argv[5]);
    const size_t buffer_bytes =
        collective_traits[collective].output == BUFFER_EACH ? bytes * (size_t)world.ranks : bytes;
    /* SMPI maps every page of a shared allocation, which for each rank's own takes longer than simulating. */
    static char *input, *output;
    if (!input) {
        input = SMPI_SHARED_MALLOC(buffer_bytes);
        output = SMPI_SHARED_MALLOC(buffer_bytes);
    }
    const struct call call = {.input = collective == COLLECTIVE_BCAST ? output : input,
                              .output = output,
                              .bytes = bytes,
                              .reduction = collective_traits[collective].reduces
                                               ? reduction_find(REDUCTION_SUM, ELEMENT_DOUBLE)
                                               : NULL};
    for (int index = 6; index < argc; index++) {
        struct choice choice;
        struct method method;
        struct error error;
        require(choice_parse(argv[index], &choice, &error) &&
                    method_resolve(collective, &choice, &method, &error),
                error.message);
        const double seconds = time_call(&team, &method, &call);
        if (world.rank == 0)
            printf("%s %.0f\n", argv[index], seconds * 1e6);
    }
    if (world.rank == 0) {
        SMPI_SHARED_FREE(input);
        SMPI_SHARED_FREE(output);
    }
    free(world.node_of);
    free(world.hosts);
    return MPI_Finalize();
}
