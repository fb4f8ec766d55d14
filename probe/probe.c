#include "probe/probe.h"

#include "job/ranks.h"
#include "probe/formats/load.h"
#include "probe/formats/subnet.h"
#include "probe/network/network.h"
#include "probe/node/host.h"
#include "probe/node/machine.h"
#include "table/identity.h"

#include <stdio.h>
#include <stdlib.h>

/* The ranks of this host, and the first rank of every host (MPI_COMM_NULL on the others). */
struct layers {
    MPI_Comm all, host, leaders;
};

static void adopt_source(const struct fabric_source *source, struct cluster *cluster)
{
    snprintf(cluster->fabric_source, sizeof cluster->fabric_source, "%s", source->format);
    cluster->fabric_confidence = 1;
    for (int note = 0; note < source->note_count; note++)
        cluster_report(cluster, CLUSTER_NOTE, CLUSTER_NONE, "%s", source->notes[note]);
}

static bool load_fabric(const struct probe_request *request, struct cluster *cluster, struct error *error)
{
    if (!request->topology_path && !request->adapter)
        return !request->routes_path || error_set(error, "--routes needs the --topology that they belong to");
    struct fabric_source source = {0};
    if (request->adapter
            ? !fabric_discover(request->adapter, &cluster->fabric, &source, error)
            : !fabric_load(request->topology_path, request->routes_path, &cluster->fabric, &source, error))
        return false;
    adopt_source(&source, cluster);
    return true;
}

static void set_fabric_aside(const char *path, struct cluster *cluster)
{
    cluster_report(cluster, CLUSTER_UNMATCHED_HOST, CLUSTER_NONE,
                   "neither %s nor any other host of the job is in %s, by port GUID or by name, so that "
                   "is not used",
                   cluster->hosts[0].name, path);
    fabric_free(cluster->fabric);
    cluster->fabric = NULL;
    cluster->fabric_source[0] = '\0';
    cluster->fabric_confidence = 0;
}

static void discover_fabric(struct cluster *cluster)
{
    struct fabric_source source = {0};
    struct error reason;
    if (fabric_discover(NULL, &cluster->fabric, &source, &reason))
        adopt_source(&source, cluster);
    else
        cluster_report(cluster, CLUSTER_NOTE, CLUSTER_NONE, "%s", reason.message);
}

static void reuse_fabric(const char *path, struct cluster *cluster)
{
    struct fabric_source source = {0};
    if (fabric_load(path, NULL, &cluster->fabric, &source, &(struct error){0}) &&
        cluster_count_hosts_in_fabric(cluster) == cluster->host_count) {
        adopt_source(&source, cluster);
    } else {
        fabric_free(cluster->fabric);
        cluster->fabric = NULL;
    }
}

static void adopt_reports(const struct host_report *reports, int count, struct cluster *cluster)
{
    cluster->host_count = count;
    cluster->hosts = ranks_allocate(count, sizeof *cluster->hosts);
    struct health_path *same_cache = ranks_allocate(2 * (size_t)count, sizeof *same_cache);
    struct health_path *same_node = same_cache + count;
    for (int host = 0; host < count; host++) {
        cluster->hosts[host] = reports[host].host;
        same_cache[host] = reports[host].same_cache;
        same_node[host] = reports[host].same_node;
        for (int note = 0; note < HOST_NOTE_COUNT; note++) {
            if (*reports[host].notes[note])
                cluster_report(cluster, CLUSTER_NOTE, CLUSTER_NONE, "%s", reports[host].notes[note]);
        }
    }
    cluster->health.levels[HEALTH_SAME_CACHE] = rounds_median(same_cache, count);
    cluster->health.levels[HEALTH_SAME_NODE] = rounds_median(same_node, count);
    free(same_cache);
    cluster_group_hosts(cluster);
}

static void describe_mpi(struct cluster *cluster)
{
    char version[MPI_MAX_LIBRARY_VERSION_STRING];
    int length, major, minor;
    PMPI_Get_library_version(version, &length);
    PMPI_Get_version(&major, &minor);
    struct table_cluster identity;
    identity_describe(version, &identity);
    snprintf(cluster->mpi, sizeof cluster->mpi, "%s", identity.mpi);
    snprintf(cluster->mpi_standard, sizeof cluster->mpi_standard, "%d.%d", major, minor);
}

static void gather_hosts(MPI_Comm leaders, const struct host_report *own, struct cluster *cluster)
{
    const int count = ranks_own(leaders) == 0 ? ranks_count(leaders) : 0;
    struct host_report *reports = ranks_allocate(count, sizeof *reports);
    PMPI_Gather(own, sizeof *own, MPI_BYTE, reports, sizeof *own, MPI_BYTE, 0, leaders);
    if (count > 0)
        adopt_reports(reports, count, cluster);
    free(reports);
}

static void gather_ranks(const struct layers *layers, struct cluster_rank *own, struct cluster *cluster)
{
    own->host = layers->leaders == MPI_COMM_NULL ? 0 : ranks_own(layers->leaders);
    PMPI_Bcast(&own->host, 1, MPI_INT, 0, layers->host);
    cluster->rank_count = ranks_own(layers->all) == 0 ? ranks_count(layers->all) : 0;
    cluster->ranks = ranks_allocate(cluster->rank_count, sizeof *own);
    PMPI_Gather(own, sizeof *own, MPI_BYTE, cluster->ranks, sizeof *own, MPI_BYTE, 0, layers->all);
}

static void check_binding(struct cluster *cluster)
{
    for (int rank = 0; rank < cluster->rank_count; rank++) {
        if (cluster->ranks[rank].place.core == NODE_NONE) {
            cluster_report(cluster, CLUSTER_NOTE, CLUSTER_NONE,
                           "ranks may move between cores, so timings vary more: try the launcher's "
                           "'--bind-to core' or '--cpu-bind=cores'");
            return;
        }
    }
}

static void survey_network(MPI_Comm leaders, const struct probe_request *request, struct cluster *cluster)
{
    const bool several_hosts = ranks_count(leaders) > 1, is_root = ranks_own(leaders) == 0;
    if (several_hosts && cluster->fabric && !cluster_count_hosts_in_fabric(cluster))
        set_fabric_aside(request->adapter ? "the subnet of --adapter" : request->topology_path, cluster);
    if (is_root && !cluster->fabric && !request->adapter && (several_hosts || request->whole_subnet))
        discover_fabric(cluster);
    if (is_root && !cluster->fabric && several_hosts && request->earlier_fabric_path)
        reuse_fabric(request->earlier_fabric_path, cluster);
    if (cluster->fabric) {
        cluster_match_hosts(cluster);
        cluster_check_links(cluster);
    }
    ranks_sleep_barrier(leaders);
    if (several_hosts)
        network_measure(leaders, cluster);
}

static bool survey(const struct layers *layers, const struct probe_request *request, struct cluster *cluster,
                   struct error *error)
{
    struct host_report report = {0};
    struct cluster_rank rank;
    const char *hwloc_path = request->hwloc_count > 0 ? request->hwloc_paths[0] : NULL;
    const bool described =
        host_survey(layers->host, hwloc_path, request->measure_gpus, &report, &rank.place, error);
    if (!ranks_agree(layers->all, described, error))
        return false;
    host_measure(layers->host, &rank.place, &report);
    ranks_sleep_barrier(layers->all);
    gather_ranks(layers, &rank, cluster);
    if (layers->leaders != MPI_COMM_NULL) {
        gather_hosts(layers->leaders, &report, cluster);
        survey_network(layers->leaders, request, cluster);
    }
    ranks_sleep_barrier(layers->all);
    return true;
}

bool probe_job(MPI_Comm comm, const struct probe_request *request, struct cluster *cluster,
               struct error *error)
{
    const bool is_root = ranks_own(comm) == 0;
    *cluster = (struct cluster){0};
    if (!ranks_agree(comm, !is_root || load_fabric(request, cluster, error), error))
        return false;

    struct layers layers = {.all = comm};
    PMPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &layers.host);
    PMPI_Comm_split(comm, ranks_own(layers.host) == 0 ? 0 : MPI_UNDEFINED, 0, &layers.leaders);
    const bool surveyed = survey(&layers, request, cluster, error);
    PMPI_Comm_free(&layers.host);
    if (layers.leaders != MPI_COMM_NULL)
        PMPI_Comm_free(&layers.leaders);

    if (surveyed && is_root) {
        describe_mpi(cluster);
        check_binding(cluster);
        cluster_check_health(cluster);
    } else {
        cluster_free(cluster);
    }
    return surveyed;
}

static bool describe_hosts(const struct probe_request *request, struct cluster *cluster, struct error *error)
{
    const int count = request->hwloc_count > 0 ? request->hwloc_count : 1;
    struct host_report *reports = ranks_allocate(count, sizeof *reports);
    int described = 0;
    for (; described < count; described++) {
        const char *path = request->hwloc_count > 0 ? request->hwloc_paths[described] : NULL;
        struct machine *machine = host_describe(path, false, &reports[described], error);
        if (!machine)
            break;
        machine_close(machine);
    }
    if (described == count)
        adopt_reports(reports, count, cluster);
    free(reports);
    return described == count;
}

bool probe_files(const struct probe_request *request, struct cluster *cluster, struct error *error)
{
    *cluster = (struct cluster){0};
    if (!load_fabric(request, cluster, error) || !describe_hosts(request, cluster, error)) {
        cluster_free(cluster);
        return false;
    }
    if (cluster->fabric && request->hwloc_count > 0) /* a login node need not be on the fabric */
        cluster_match_hosts(cluster);
    if (cluster->fabric)
        cluster_check_links(cluster);
    return true;
}
