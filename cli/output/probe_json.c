/* A cluster as JSON. What is unknown or was not measured is null. */
#include "cli/output/probe.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

/* Names in fabric files are bytes in any encoding, and Jansson takes only UTF-8. */
static json_t *text(const char *value)
{
    if (!value || !*value)
        return json_null();
    json_t *string = json_string(value);
    char *ascii = string ? NULL : strdup(value);
    for (char *byte = ascii; byte && *byte; byte++)
        *byte = (char)((unsigned char)*byte > '~' ? '?' : *byte);
    string = ascii ? json_string(ascii) : string;
    free(ascii);
    return string;
}

static json_t *measured(double value)
{
    return value > 0 ? json_real(value) : json_null();
}

static json_t *known(uint64_t value)
{
    return value > 0 ? json_integer((json_int_t)value) : json_null();
}

static json_t *index_or_null(int value)
{
    return value >= 0 ? json_integer(value) : json_null();
}

static json_t *guid(uint64_t value)
{
    return text(node_format_guid(value, (char[NODE_GUID_CAPACITY]){0}));
}

struct member {
    const char *name;
    json_t *value;
};

static json_t *object_of(const struct member *members)
{
    json_t *object = json_object();
    for (; members->name; members++)
        json_object_set_new(object, members->name, members->value);
    return object;
}

#define OBJECT(...) object_of((const struct member[]){__VA_ARGS__, {0}})

static json_t *gpu_json(const struct node *node, const struct node_gpu *gpu)
{
    json_t *peers = json_array(), *copies = json_array();
    for (int peer = 0; peer < node->gpu_count; peer++) {
        if (gpu->peers >> peer & 1)
            json_array_append_new(peers, json_integer(peer));
    }
    for (const struct node_copy *copy = gpu->copies; copy < gpu->copies + gpu->copy_count; copy++)
        json_array_append_new(
            copies, OBJECT({"chunk_bytes", known(copy->chunk_bytes)},
                           {"to_device_seconds", measured(copy->to_device_seconds)},
                           {"to_host_seconds", measured(copy->to_host_seconds)},
                           {"to_device_bytes_per_second", measured(copy->to_device_bytes_per_second)},
                           {"to_host_bytes_per_second", measured(copy->to_host_bytes_per_second)}));
    return OBJECT({"vendor", text(gpu->vendor)}, {"model", text(gpu->model)},
                  {"pci_address", text(gpu->pci_address)}, {"numa_node", index_or_null(gpu->numa_node)},
                  {"nearest_hca", text(node_hca_name(node, gpu->nearest_hca))},
                  {"memory_bytes", known(gpu->memory_bytes)}, {"peers", peers}, {"copies", copies});
}

static json_t *port_json(const struct node_port *port)
{
    return OBJECT({"port", json_integer(port->number)}, {"state", text(port->state)},
                  {"link_layer", text(port->link_layer)}, {"megabits", known(port->megabits)},
                  {"mtu_bytes", known(port->mtu_bytes)}, {"lid", known(port->lid)},
                  {"guid", guid(port->guid)});
}

static json_t *hca_json(const struct node_hca *hca)
{
    json_t *ports = json_array();
    for (int port = 0; port < hca->port_count; port++)
        json_array_append_new(ports, port_json(&hca->ports[port]));
    return OBJECT({"name", text(hca->name)}, {"guid", guid(hca->guid)}, {"firmware", text(hca->firmware)},
                  {"pci_address", text(hca->pci_address)}, {"numa_node", index_or_null(hca->numa_node)},
                  {"max_queue_pairs", known(hca->max_queue_pairs)},
                  {"max_work_requests", known(hca->max_work_requests)},
                  {"max_completions", known(hca->max_completions)}, {"max_regions", known(hca->max_regions)},
                  {"max_region_bytes", known(hca->max_region_bytes)},
                  {"register_seconds", measured(hca->register_seconds)},
                  {"register_seconds_per_mib", measured(hca->register_seconds_per_mib)}, {"ports", ports});
}

static json_t *node_json(const struct cluster_host *host)
{
    const struct node *node = &host->node;
    json_t *caches = json_array(), *gpus = json_array(), *hcas = json_array();
    for (int level = 0; level < NODE_CACHE_LEVELS; level++) {
        const struct node_cache *cache = &node->caches[level];
        if (cache->count > 0)
            json_array_append_new(caches,
                                  OBJECT({"level", json_integer(level + 1)}, {"count", known(cache->count)},
                                         {"bytes", known(cache->bytes)}));
    }
    for (int gpu = 0; gpu < node->gpu_count; gpu++)
        json_array_append_new(gpus, gpu_json(node, &node->gpus[gpu]));
    for (int hca = 0; hca < node->hca_count; hca++)
        json_array_append_new(hcas, hca_json(&node->hcas[hca]));
    return OBJECT({"host", text(host->name)}, {"cpu", text(node->cpu)},
                  {"packages", json_integer(node->packages)}, {"numa_nodes", json_integer(node->numa_nodes)},
                  {"cores", json_integer(node->cores)}, {"threads", json_integer(node->threads)},
                  {"memory_bytes", known(node->memory_bytes)}, {"caches", caches},
                  {"gpus", json_integer(node->gpu_count)}, {"hcas", json_integer(node->hca_count)},
                  {"gpu_list", gpus}, {"hca_list", hcas});
}

static json_t *kinds_json(const struct cluster *cluster)
{
    json_t *kinds = json_array();
    for (int group = 0; group < cluster->group_count; group++)
        json_array_append_new(kinds, OBJECT({"count", json_integer(cluster_group_size(cluster, group))},
                                            {"node", node_json(cluster_group_example(cluster, group))}));
    return kinds;
}

static json_t *host_json(const struct cluster *cluster, int index)
{
    const struct cluster_host *host = &cluster->hosts[index];
    const struct health_host *health = &host->health;
    const char *match = host->matched_by_guid ? "guid" : "name";
    return OBJECT({"host", text(host->name)}, {"kind", json_integer(host->group)},
                  {"ranks", json_integer(host->rank_count)},
                  {"fabric_host", text(cluster_fabric_name(cluster, host->fabric_host))},
                  {"matched_by", text(host->fabric_host == FABRIC_NONE ? NULL : match)},
                  {"leaf", text(cluster_fabric_name(cluster, cluster_leaf(cluster, index)))},
                  {"latency_seconds", measured(health->network.latency_seconds)},
                  {"bytes_per_second", measured(health->network.bytes_per_second)},
                  {"work_seconds", measured(health->work_seconds)},
                  {"noise_share", health->work_seconds > 0 ? json_real(health->noise_share) : json_null()},
                  {"longest_pause_seconds", measured(health->longest_pause_seconds)});
}

static json_t *rank_json(const struct cluster *cluster, int rank)
{
    const struct cluster_host *host = &cluster->hosts[cluster->ranks[rank].host];
    const struct node_place *place = &cluster->ranks[rank].place;
    return OBJECT({"rank", json_integer(rank)}, {"host", text(host->name)},
                  {"processors", text(place->processors)}, {"package", index_or_null(place->package)},
                  {"numa_node", index_or_null(place->numa_node)},
                  {"nearest_hca", text(node_hca_name(&host->node, place->nearest_hca))});
}

static json_t *finding_json(const struct cluster *cluster, int index)
{
    const struct cluster_finding *finding = &cluster->findings[index];
    return OBJECT({"kind", text(cluster_finding_name(finding->kind))},
                  {"host", text(finding->host == CLUSTER_NONE ? NULL : cluster->hosts[finding->host].name)},
                  {"message", text(finding->message)});
}

static json_t *array_of(const struct cluster *cluster, int count,
                        json_t *(*item)(const struct cluster *, int))
{
    json_t *array = json_array();
    for (int index = 0; index < count; index++)
        json_array_append_new(array, item(cluster, index));
    return array;
}

static json_t *fabric_json(const struct cluster *cluster)
{
    const struct fabric *fabric = cluster->fabric ? cluster->fabric : &(struct fabric){0};
    return OBJECT(
        {"source", text(cluster->fabric_source)}, {"confidence", measured(cluster->fabric_confidence)},
        {"switches", json_integer(fabric->switch_count)},
        {"leaves", json_integer(cluster_leaf_count(cluster))}, {"hosts", json_integer(fabric->host_count)},
        {"unnamed_hosts", json_integer(fabric->unnamed_host_count)},
        {"aggregation_nodes", json_integer(fabric->aggregator_count)},
        {"links", json_integer(fabric->link_count)},
        {"routed_switches", json_integer(fabric->routed_switch_count)},
        {"unroutable_pairs",
         fabric->routed_switch_count > 0 ? json_integer(fabric_unroutable_pairs(fabric)) : json_null()});
}

static json_t *scaling_json(const struct cluster *cluster, int index)
{
    const struct health_scaling *step = &cluster->health.scaling[index];
    return OBJECT({"nodes", json_integer(step->nodes)}, {"barrier_seconds", measured(step->barrier_seconds)},
                  {"bcast_seconds", measured(step->bcast_seconds)});
}

static json_t *health_json(const struct cluster *cluster)
{
    const struct health *health = &cluster->health;
    json_t *levels = json_object();
    for (enum health_level level = 0; level < HEALTH_LEVEL_COUNT; level++) {
        const struct health_path *path = &health->levels[level];
        if (path->latency_seconds > 0)
            json_object_set_new(levels, health_level_name(level),
                                OBJECT({"latency_seconds", measured(path->latency_seconds)},
                                       {"bytes_per_second", measured(path->bytes_per_second)}));
    }
    return OBJECT({"levels", levels},
                  {"bisection_bytes_per_second", measured(health->bisection_bytes_per_second)},
                  {"oversubscription", measured(health->oversubscription)},
                  {"hot_spot_senders", known(health->hot_spot_senders)},
                  {"hot_spot_slowdown", measured(health->hot_spot_slowdown)},
                  {"hot_spot_bytes_per_second", measured(health->hot_spot_bytes_per_second)},
                  {"scaling", array_of(cluster, health->scaling_count, scaling_json)},
                  {"rounds", json_integer(health->rounds)});
}

bool probe_print_json(const struct cluster *cluster, struct error *error)
{
    json_t *root =
        OBJECT({"mpi", OBJECT({"library", text(cluster->mpi)}, {"standard", text(cluster->mpi_standard)})},
               {"job", OBJECT({"nodes", json_integer(cluster->rank_count > 0 ? cluster->host_count : 0)},
                              {"ranks", json_integer(cluster->rank_count)})},
               {"node", node_json(cluster_group_example(cluster, 0))}, {"kinds", kinds_json(cluster)},
               {"fabric", fabric_json(cluster)}, {"health", health_json(cluster)},
               {"hosts", array_of(cluster, cluster->host_count, host_json)},
               {"placement", array_of(cluster, cluster->rank_count, rank_json)},
               {"findings", array_of(cluster, cluster->finding_count, finding_json)});
    const bool printed =
        json_dumpf(root, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(6)) == 0 && puts("") >= 0;
    json_decref(root);
    return printed || error_set(error, "cannot write the JSON output");
}
