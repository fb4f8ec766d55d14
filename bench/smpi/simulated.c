/* Times collectives under SimGrid's SMPI, on the two-level fat tree that tree.bash describes to it. SMPI's
 * attribute callbacks and shared windows are unreliable, so this makes the world by hand.
 *
 * usage: simulated LEAVES HOSTS_PER_LEAF SPINES FILE
 * FILE has lines of "COLLECTIVE BYTES ALGORITHM", which are printed again with their microseconds. `native`
 * is whatever SMPI's options select. Varying blocks are all equal. */
#include "algos/cost/limits.h"
#include "algos/registry.h"
#include "algos/workspace.h"
#include "engine/team.h"
#include "fabric/builder.h"
#include "mpi/arguments.h"

#include <stdlib.h>
#include <time.h>

/* Lets the linter read this file with an ordinary mpi.h. */
#ifndef SMPI_SHARED_MALLOC
#define SMPI_SHARED_MALLOC malloc
#define SMPI_SHARED_FREE free
#endif

enum { BUFFER_BYTES = 256 * MIB };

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

/* All ranks run on one thread, and take turns inside the MPI's calls. So each call hands its rank's workspace
 * back. */
#define WITH_OWN_WORKSPACE(name, parameters, arguments)                                                      \
    static int name##_and_resume parameters                                                                  \
    {                                                                                                        \
        struct workspace *own = workspace_own;                                                               \
        const int status = PMPI_##name arguments;                                                            \
        workspace_own = own;                                                                                 \
        return status;                                                                                       \
    }
#define SENDS                                                                                                \
    (const void *data, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm, MPI_Request *request)
WITH_OWN_WORKSPACE(Isend, SENDS, (data, count, type, peer, tag, comm, request))
WITH_OWN_WORKSPACE(Issend, SENDS, (data, count, type, peer, tag, comm, request))
WITH_OWN_WORKSPACE(Irecv,
                   (void *data, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm,
                    MPI_Request *request),
                   (data, count, type, peer, tag, comm, request))
WITH_OWN_WORKSPACE(Wait, (MPI_Request * request, MPI_Status *outcome), (request, outcome))

/* Polling would cost simulated time, so the messenger goes straight on to wait. */
static int report_done(MPI_Request request, int *done, MPI_Status *status)
{
    (void)request, (void)status;
    *done = 1;
    return MPI_SUCCESS;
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
    mpi = (struct mpi_api){.Isend = Isend_and_resume,
                           .Issend = Issend_and_resume,
                           .Irecv = Irecv_and_resume,
                           .Get_count = PMPI_Get_count,
                           .Error_class = PMPI_Error_class,
                           .Request_get_status = report_done,
                           .Wait = Wait_and_resume,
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

static void join_team(struct team *team, struct world *world, const struct fabric *fabric,
                      struct workspace *workspace)
{
    *world = (struct world){.communicator = MPI_COMM_WORLD,
                            .options = {.cap_bytes = SIZE_MAX,
                                        .fabric = fabric,
                                        .follows_cabling = getenv("TUTTI_FOLLOW_CABLING") != NULL},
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
    workspace_own = workspace;
    team_plan_routes(team);
}

/* One rank's. */
struct bench {
    struct team team;
    struct workspace *workspace;
    struct block *blocks;
    int *counts, *displacements;
};

static int call_native(const struct bench *bench, enum collective collective, const struct call *call)
{
    const struct side each = {NULL, (MPI_Count)(call->bytes / sizeof(double)), MPI_DOUBLE, bench->counts,
                              .displacements = bench->displacements};
    struct arguments arguments = {.send = each, .receive = each, .op = MPI_SUM}, *a = &arguments;
    a->send.address = (char *)call->input;
    a->receive.address = call->output;
    switch (collective) {
#define X(upper, lower, Name, sizing, groups, ...)                                                           \
    case COLLECTIVE_##upper:                                                                                 \
        return MPI_##Name(SIGNATURE(AS_PLAIN_ARGUMENT, groups) MPI_COMM_WORLD);
        COLLECTIVES(X)
#undef X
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
static double time_call(struct bench *bench, const struct method *method, const struct call *call)
{
    double start = MPI_Wtime() + 1;
    MPI_Allreduce(MPI_IN_PLACE, &start, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    sleep_until(start);
    workspace_own = bench->workspace;
    const int status =
        algorithm_is_native(method->algorithm)
            ? call_native(bench, method->algorithm->collective, call)
            : team_run_carefully(&bench->team, method, call,
                                 signature_of(method->algorithm->collective, call->bytes, 0, 0));
    require(status == MPI_SUCCESS, "a call failed");
    double seconds = MPI_Wtime() - start;
    sleep_until(start + seconds + 1); /* so that the next messages disturb nobody */
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return seconds;
}

static int number(const char *text)
{
    return (int)strtol(text, NULL, 10);
}

/* SMPI maps every page of a shared allocation, which for each rank's own takes longer than simulating. */
static char *input, *output;

static void time_case(struct bench *bench, const char *name, size_t bytes, const char *text)
{
    const struct group *group = bench->team.group;
    enum collective collective;
    struct choice choice;
    struct method method;
    struct error error;
    require(collective_parse(name, &collective), "there is no such collective");
    require(choice_parse(text, &choice, &error) && method_resolve(collective, &choice, &method, &error),
            error.message);
    require(limits_apply(&method, group->shape, bytes, 0), "a case exceeds the memory cap");
    const struct collective_traits *traits = &collective_traits[collective];
    require(bytes * (size_t)(traits->input > BUFFER_ONE || traits->output > BUFFER_ONE ? group->ranks : 1) <=
                BUFFER_BYTES,
            "a case exceeds the buffers");
    for (int rank = 0; rank < group->ranks; rank++) {
        bench->blocks[rank] = (struct block){(size_t)rank * bytes, bytes};
        bench->counts[rank] = (int)(bytes / sizeof(double));
        bench->displacements[rank] = rank * bench->counts[rank];
    }
    const bool has_blocks = group->rank == 0 || !collective_is_rooted(collective);
    const struct call call = {collective == COLLECTIVE_BCAST ? output : input,
                              output,
                              bytes,
                              0,
                              has_blocks && traits->input == BUFFER_VARYING ? bench->blocks : NULL,
                              has_blocks && traits->output == BUFFER_VARYING ? bench->blocks : NULL,
                              .reduction =
                                  traits->reduces ? reduction_find(REDUCTION_SUM, ELEMENT_DOUBLE) : NULL};
    const double seconds = time_call(bench, &method, &call);
    if (group->rank == 0)
        printf("%s %zu %s %.3f\n", name, bytes, text, seconds * 1e6);
    fflush(stdout);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    FILE *cases = argc == 5 ? fopen(argv[4], "re") : NULL;
    require(cases, "usage: simulated LEAVES HOSTS_PER_LEAF SPINES FILE");
    bind_mpi();
    static struct fabric *fabric; /* shared by all ranks */
    if (!fabric) {
        fabric = build_fabric((struct fat_tree){number(argv[1]), number(argv[2]), number(argv[3])});
        input = SMPI_SHARED_MALLOC(BUFFER_BYTES);
        output = SMPI_SHARED_MALLOC(BUFFER_BYTES);
    }
    struct world world;
    workspace_own = NULL;
    struct bench bench = {.workspace = workspace_get()};
    join_team(&bench.team, &world, fabric, bench.workspace);
    bench.blocks = calloc((size_t)world.ranks, sizeof *bench.blocks);
    bench.counts = calloc((size_t)world.ranks, sizeof *bench.counts);
    bench.displacements = calloc((size_t)world.ranks, sizeof *bench.displacements);
    require(bench.blocks && bench.counts && bench.displacements, "out of memory");

    for (char name[64], bytes[64], choice[256]; fscanf(cases, "%63s %63s %255s", name, bytes, choice) == 3;)
        time_case(&bench, name, (size_t)number(bytes), choice);
    fclose(cases);
    if (world.rank == 0) {
        SMPI_SHARED_FREE(input);
        SMPI_SHARED_FREE(output);
    }
    free(bench.blocks);
    free(bench.counts);
    free(bench.displacements);
    free(world.node_of);
    free(world.hosts);
    return MPI_Finalize();
}
