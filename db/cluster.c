#include "db/cluster.h"

#include <math.h>
#include <stdlib.h>

/* The model's ways to say "unknown" all become NULL. */
#define SQL_MEASURED(value) SQL_REAL((value) > 0 ? (value) : NAN)
#define SQL_KNOWN(value) ((value) > 0 ? SQL_INTEGER(value) : SQL_NULL)
#define SQL_INDEX(value) ((value) >= 0 ? SQL_INTEGER(value) : SQL_NULL)
#define SQL_GUID(value) SQL_TEXT(node_format_guid(value, (char[NODE_GUID_CAPACITY]){0}))

static void store_record(struct database *database, int64_t run, const struct cluster *cluster,
                         const char *text, size_t length)
{
    const struct fabric *fabric = cluster->fabric ? cluster->fabric : &(struct fabric){0};
    const struct health *health = &cluster->health;
    database_run(
        database, "INSERT INTO probe_records VALUES (?, nullif(?, ''), ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        SQL_INTEGER(run), SQL_TEXT(cluster->fabric_source), SQL_MEASURED(cluster->fabric_confidence),
        SQL_INTEGER(fabric->switch_count), SQL_INTEGER(fabric->host_count), SQL_INTEGER(fabric->link_count),
        SQL_MEASURED(health->bisection_bytes_per_second), SQL_MEASURED(health->oversubscription),
        SQL_KNOWN(health->hot_spot_senders), SQL_MEASURED(health->hot_spot_slowdown),
        SQL_MEASURED(health->hot_spot_bytes_per_second), SQL_BLOB(text, length));
}

static void store_gpu(struct database *database, int64_t host_id, const struct node *node, int index)
{
    const struct node_gpu *gpu = &node->gpus[index];
    database_run(database, "INSERT INTO probe_gpus VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", SQL_INTEGER(host_id),
                 SQL_INTEGER(index), SQL_TEXT(gpu->vendor), SQL_TEXT(gpu->model), SQL_TEXT(gpu->pci_address),
                 SQL_INDEX(gpu->numa_node), SQL_TEXT(node_hca_name(node, gpu->nearest_hca)),
                 SQL_KNOWN(gpu->memory_bytes), SQL_INTEGER(gpu->peers));
    for (const struct node_copy *copy = gpu->copies; copy < gpu->copies + gpu->copy_count; copy++)
        database_run(database, "INSERT INTO probe_gpu_copies VALUES (?, ?, ?, ?, ?, ?, ?)",
                     SQL_INTEGER(host_id), SQL_INTEGER(index), SQL_INTEGER(copy->chunk_bytes),
                     SQL_REAL(copy->to_device_seconds), SQL_REAL(copy->to_host_seconds),
                     SQL_REAL(copy->to_device_bytes_per_second), SQL_REAL(copy->to_host_bytes_per_second));
}

static void store_hca(struct database *database, int64_t host_id, const struct node_hca *hca)
{
    const int64_t id =
        database_run(database, "INSERT INTO probe_hcas VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                     SQL_INTEGER(host_id), SQL_TEXT(hca->name), SQL_GUID(hca->guid), SQL_TEXT(hca->firmware),
                     SQL_TEXT(hca->pci_address), SQL_INDEX(hca->numa_node), SQL_KNOWN(hca->max_queue_pairs),
                     SQL_KNOWN(hca->max_work_requests), SQL_KNOWN(hca->max_completions),
                     SQL_KNOWN(hca->max_regions), SQL_KNOWN(hca->max_region_bytes),
                     SQL_MEASURED(hca->register_seconds), SQL_MEASURED(hca->register_seconds_per_mib));
    for (const struct node_port *port = hca->ports; port < hca->ports + hca->port_count; port++)
        database_run(database, "INSERT INTO probe_hca_ports VALUES (?, ?, ?, ?, ?, ?, ?, ?)", SQL_INTEGER(id),
                     SQL_INTEGER(port->number), SQL_TEXT(port->state), SQL_TEXT(port->link_layer),
                     SQL_KNOWN(port->megabits), SQL_KNOWN(port->mtu_bytes), SQL_KNOWN(port->lid),
                     SQL_GUID(port->guid));
}

static int64_t store_host(struct database *database, int64_t run, const struct cluster *cluster, int index)
{
    const struct cluster_host *host = &cluster->hosts[index];
    const struct node *node = &host->node;
    const struct health_host *health = &host->health;
    const int64_t id = database_run(
        database,
        "INSERT INTO probe_hosts VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, "
        "?, ?)",
        SQL_INTEGER(run), SQL_TEXT(host->name), SQL_INTEGER(host->group), SQL_INTEGER(host->rank_count),
        SQL_TEXT(node->cpu), SQL_INTEGER(node->packages), SQL_INTEGER(node->numa_nodes),
        SQL_INTEGER(node->cores), SQL_INTEGER(node->threads), SQL_INTEGER(node->memory_bytes),
        SQL_KNOWN(node->caches[0].bytes), SQL_KNOWN(node->caches[1].bytes), SQL_KNOWN(node->caches[2].bytes),
        SQL_INTEGER(node->gpu_count), SQL_INTEGER(node->hca_count),
        SQL_TEXT(cluster_fabric_name(cluster, host->fabric_host)),
        SQL_TEXT(cluster_fabric_name(cluster, cluster_leaf(cluster, index))),
        SQL_MEASURED(health->network.latency_seconds), SQL_MEASURED(health->network.bytes_per_second),
        SQL_MEASURED(health->work_seconds), SQL_REAL(health->work_seconds > 0 ? health->noise_share : NAN),
        SQL_MEASURED(health->longest_pause_seconds));
    for (int gpu = 0; gpu < node->gpu_count; gpu++)
        store_gpu(database, id, node, gpu);
    for (int hca = 0; hca < node->hca_count; hca++)
        store_hca(database, id, &node->hcas[hca]);
    return id;
}

static void store_hosts(struct database *database, int64_t run, const struct cluster *cluster,
                        int64_t *host_ids)
{
    for (int host = 0; host < cluster->host_count; host++)
        host_ids[host] = store_host(database, run, cluster, host);
    for (int rank = 0; rank < cluster->rank_count; rank++) {
        const int host = cluster->ranks[rank].host;
        const struct node_place *place = &cluster->ranks[rank].place;
        database_run(database, "INSERT INTO probe_ranks VALUES (?, ?, ?, ?, ?, ?)",
                     SQL_INTEGER(host_ids[host]), SQL_INTEGER(rank), SQL_TEXT(place->processors),
                     SQL_INDEX(place->package), SQL_INDEX(place->numa_node),
                     SQL_TEXT(node_hca_name(&cluster->hosts[host].node, place->nearest_hca)));
    }
}

static void store_health(struct database *database, int64_t run, const struct health *health)
{
    for (enum health_level level = 0; level < HEALTH_LEVEL_COUNT; level++) {
        const struct health_path *path = &health->levels[level];
        if (path->latency_seconds > 0)
            database_run(database, "INSERT INTO probe_levels VALUES (?, ?, ?, ?)", SQL_INTEGER(run),
                         SQL_TEXT(health_level_name(level)), SQL_REAL(path->latency_seconds),
                         SQL_REAL(path->bytes_per_second));
    }
    for (int index = 0; index < health->scaling_count; index++) {
        const struct health_scaling *step = &health->scaling[index];
        database_run(database, "INSERT INTO probe_scaling VALUES (?, ?, ?, ?)", SQL_INTEGER(run),
                     SQL_INTEGER(step->nodes), SQL_REAL(step->barrier_seconds),
                     SQL_REAL(step->bcast_seconds));
    }
}

static void store_findings(struct database *database, int64_t run, const struct cluster *cluster)
{
    for (int index = 0; index < cluster->finding_count; index++) {
        const struct cluster_finding *finding = &cluster->findings[index];
        database_run(database, "INSERT INTO probe_findings VALUES (?, ?, ?, ?)", SQL_INTEGER(run),
                     SQL_TEXT(cluster_finding_name(finding->kind)),
                     SQL_TEXT(finding->host == CLUSTER_NONE ? NULL : cluster->hosts[finding->host].name),
                     SQL_TEXT(finding->message));
    }
}

bool cluster_store(struct database *database, int64_t run, const struct cluster *cluster, struct error *error)
{
    size_t length = 0;
    char *text = cluster->fabric ? fabric_format(cluster->fabric, &length) : NULL;
    int64_t *host_ids = calloc((size_t)cluster->host_count + 1, sizeof *host_ids);
    const bool allocated = host_ids && (text || !cluster->fabric);
    if (allocated) {
        database_begin(database);
        database_run(database, "DELETE FROM probe_records WHERE run_id = ?", SQL_INTEGER(run));
        store_record(database, run, cluster, text, length);
        store_hosts(database, run, cluster, host_ids);
        store_health(database, run, &cluster->health);
        store_findings(database, run, cluster);
    }
    free(host_ids);
    free(text);
    return allocated ? database_commit(database, error)
                     : error_set(error, "out of memory for the probe's rows");
}
