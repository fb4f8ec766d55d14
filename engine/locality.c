#include "engine/locality.h"

#include "algos/registry.h"

#include <glob.h>
#include <stdlib.h>

enum {
    GUID_CAPACITY = 32,
    PEER_SCHEDULE_TAG = 2,
    /* Planning takes about a microsecond for each pair of nodes, and may halve the time that the pair's data
     * takes at 100 Gbit/s. */
    REPAYING_BYTES_PER_NODE = 32 * KIB,
    UNSIZED_BLOCK_BYTES = 16 * KIB, /* stands for alltoallv's, which ranks do not share */
    INLINE_LIMIT_BYTES = 256,
    SLICED_FROM_BYTES = 16 * KIB,
};

struct locality {
    struct group *group;
    struct shm *shm;
    struct topology *topology;
    struct peer_schedule *peer_schedules[PLAN_KIND_COUNT];
    size_t unplanned_bytes; /* that two nodes have exchanged while waiting for the routed plan */
    bool planned;
    struct method short_phases[COLLECTIVE_COUNT], long_phases[COLLECTIVE_COUNT], sliced_reduce;
};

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

/* Collective, but the result may be NULL on some ranks only. */
static struct topology *find_topology(struct group *group, const struct fabric *fabric)
{
    if (!fabric || group->shape.nodes == 1)
        return topology_create(group->ranks, group->node_of, NULL, NULL);
    int *hosts = malloc((size_t)group->shape.nodes * sizeof *hosts);
    struct topology *topology = NULL;
    if (group_agree(group, hosts != NULL) && hosts) {
        for (int node = 0; node < group->shape.nodes; node++)
            hosts[node] = FABRIC_NONE;
        int lowest_rank = 0;
        while (group->node_of[lowest_rank] != group->node_of[group->rank])
            lowest_rank++;
        if (lowest_rank == group->rank)
            hosts[group->node_of[group->rank]] = find_own_host(fabric);
        if (mpi.Allreduce(MPI_IN_PLACE, hosts, group->shape.nodes, mpi.INT, mpi.MAX, group->communicator) ==
            MPI_SUCCESS)
            topology = topology_create(group->ranks, group->node_of, fabric, hosts);
    }
    free(hosts);
    return topology;
}

static bool plan_shifts(struct locality *locality, int node)
{
    for (enum plan_kind kind = PLAN_SORTED; kind <= PLAN_PADDED; kind++) {
        struct plan *plan = plan_create(kind, &locality->topology->members);
        locality->peer_schedules[kind] = plan ? peer_schedule_of(plan, node) : NULL;
        plan_free(plan);
        if (!locality->peer_schedules[kind])
            return false;
    }
    return true;
}

static bool prepare_node_phases(struct locality *locality)
{
    static const enum collective sized[] = {COLLECTIVE_BCAST, COLLECTIVE_REDUCE, COLLECTIVE_GATHER,
                                            COLLECTIVE_SCATTER};
    static const struct choice in_lines = {.algorithm = "shm_inline"}, chunked = {.algorithm = "shm_chunked"};
    static const struct choice sliced = {.algorithm = "shm_sliced"},
                               barrier = {.algorithm = "shm_dissemination"};
    struct error error;
    for (size_t index = 0; index < sizeof sized / sizeof *sized; index++)
        if (!method_resolve(sized[index], &in_lines, &locality->short_phases[sized[index]], &error) ||
            !method_resolve(sized[index], &chunked, &locality->long_phases[sized[index]], &error))
            return false;
    return method_resolve(COLLECTIVE_REDUCE, &sliced, &locality->sliced_reduce, &error) &&
           method_resolve(COLLECTIVE_BARRIER, &barrier, &locality->short_phases[COLLECTIVE_BARRIER], &error);
}

static bool prepare(struct locality *locality, const struct group *group)
{
    const struct placement *placement = locality->topology->placement;
    const int node = placement->node_of[group->rank];
    return (!locality->topology->has_topology || plan_shifts(locality, node)) &&
           (!locality->shm || placement->nodes == 1 || prepare_node_phases(locality));
}

struct locality *locality_create(struct group *group, struct shm *shm, const struct fabric *fabric)
{
    struct topology *topology = find_topology(group, fabric);
    struct locality *locality = calloc(1, sizeof *locality);
    if (locality)
        *locality = (struct locality){group, shm, .topology = topology};
    else
        topology_destroy(topology);
    const bool prepared = locality && topology && prepare(locality, group);
    if (!group_agree(group, prepared) || !prepared) {
        locality_destroy(locality);
        return NULL;
    }
    if (topology->has_topology)
        group->meets |= NEED_TOPOLOGY;
    return locality;
}

void locality_destroy(struct locality *locality)
{
    if (!locality)
        return;
    for (enum plan_kind kind = 0; kind < PLAN_KIND_COUNT; kind++)
        free(locality->peer_schedules[kind]);
    topology_destroy(locality->topology);
    free(locality);
}

const struct group *locality_group(const struct locality *locality)
{
    return locality->group;
}

const struct topology *locality_topology(const struct locality *locality)
{
    return locality->topology;
}

/* Rank 0 passes the plan, and keeps its own row last. */
static bool deal_peer_schedules(const struct locality *locality, const struct plan *plan,
                                struct peer_schedule *peer_schedule)
{
    const struct group *group = locality->group;
    const int count = 2 * peer_schedule->step_count;
    if (group->rank != 0)
        return mpi.Recv(peer_schedule->destinations, count, mpi.INT, 0, PEER_SCHEDULE_TAG,
                        group->communicator, MPI_STATUS_IGNORE) == MPI_SUCCESS;
    bool sent = true;
    for (int rank = group->ranks - 1; rank >= 0; rank--) {
        plan_row(plan, locality->topology->placement->node_of[rank], peer_schedule->destinations,
                 peer_schedule->sources);
        if (rank > 0)
            sent &= mpi.Send(peer_schedule->destinations, count, mpi.INT, rank, PEER_SCHEDULE_TAG,
                             group->communicator) == MPI_SUCCESS;
    }
    return sent;
}

/* One rank plans for all, since planning takes quadratic memory. */
void locality_plan_routes(struct locality *locality)
{
    struct group *group = locality->group;
    if (locality->planned || !locality->topology->has_topology)
        return;
    locality->planned = true;
    struct plan *plan = group->rank == 0 ? plan_create(PLAN_ROUTED, &locality->topology->members) : NULL;
    int step_count = plan ? plan_step_count(plan) : 0;
    const bool told = mpi.Bcast(&step_count, 1, mpi.INT, 0, group->communicator) == MPI_SUCCESS;
    struct peer_schedule *peer_schedule = told && step_count ? peer_schedule_allocate(step_count) : NULL;
    if (group_agree(group, peer_schedule != NULL) && peer_schedule &&
        group_agree(group, deal_peer_schedules(locality, plan, peer_schedule)))
        locality->peer_schedules[PLAN_ROUTED] = peer_schedule;
    else
        free(peer_schedule);
    plan_free(plan);
}

const struct peer_schedule *locality_peer_schedule(struct locality *locality,
                                                   const struct algorithm *algorithm, size_t bytes)
{
    struct group *group = locality->group;
    const enum plan_kind kind = algorithm->plan;
    if (kind == PLAN_SHIFT)
        return NULL;
    if (kind == PLAN_ROUTED && !locality->planned) {
        const size_t block_bytes =
            collective_traits[algorithm->collective].sized ? bytes : UNSIZED_BLOCK_BYTES;
        locality->unplanned_bytes += block_bytes * (size_t)group->shape.ppn * (size_t)group->shape.ppn;
        if (locality->unplanned_bytes >= (size_t)group->shape.nodes * REPAYING_BYTES_PER_NODE)
            locality_plan_routes(locality);
    }
    return locality->peer_schedules[locality->peer_schedules[kind] ? kind : PLAN_PADDED];
}

void locality_run_on_node(struct locality *locality, enum collective collective, const struct call *call)
{
    const struct method *method = &locality->long_phases[collective];
    if (call->bytes <= INLINE_LIMIT_BYTES)
        method = &locality->short_phases[collective];
    else if (collective == COLLECTIVE_REDUCE && call->bytes >= SLICED_FROM_BYTES && locality->shm->ranks > 2)
        method = &locality->sliced_reduce;
    method->algorithm->run(locality->shm, call, &method->parameters);
}
