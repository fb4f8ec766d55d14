/* Prints a summary of a cluster that fits one screen, with long lists shortened. */
#include "cli/output/probe.h"

#include "base/quantity.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

enum { SHOWN_NAMES = 8, SHOWN_LEAVES = 16, SHOWN_FINDINGS = 10, SHOWN_SPEEDS = 8 };

#define SECONDS(value) QUANTITY_TEXT(QUANTITY_SECONDS, value)
#define BYTES(value) QUANTITY_TEXT(QUANTITY_SIZE, (double)(value))
#define RATE(value) QUANTITY_TEXT(QUANTITY_BANDWIDTH, value)
#define GIB(bytes) ((double)(bytes) / (1 << 30))
#define COUNTED(count, one, many) (count), (count) == 1 ? (one) : (many) /* for "%d %s" */

static int group_of(const struct cluster *cluster, int host)
{
    return cluster->hosts[host].group;
}

/* Ends the line with the hosts whose key has a value. */
static void print_hosts(const struct cluster *cluster, int (*key)(const struct cluster *, int), int value)
{
    int count = 0;
    for (int host = 0; host < cluster->host_count; host++) {
        if (key(cluster, host) == value && count++ < SHOWN_NAMES)
            printf(" %s", cluster->hosts[host].name);
    }
    if (count > SHOWN_NAMES)
        printf(" and %d more", count - SHOWN_NAMES);
    putchar('\n');
}

static void print_job(const struct cluster *cluster)
{
    int fewest = INT_MAX, most = 0, bound = 0;
    for (int host = 0; host < cluster->host_count; host++) {
        const int count = cluster->hosts[host].rank_count;
        fewest = count < fewest ? count : fewest;
        most = count > most ? count : most;
    }
    for (int rank = 0; rank < cluster->rank_count; rank++)
        bound += cluster->ranks[rank].place.core != NODE_NONE;
    printf("Job: %d %s on %d %s", COUNTED(cluster->rank_count, "rank", "ranks"),
           COUNTED(cluster->host_count, "node", "nodes"));
    if (fewest < most)
        printf(" (%d to %d a node)", fewest, most);
    printf(", %d bound to a core; %s (MPI %s)\n\n", bound, cluster->mpi, cluster->mpi_standard);
}

static void print_location(const char *pci_address, int numa_node)
{
    if (*pci_address)
        printf(", PCI %s", pci_address);
    if (numa_node != NODE_NONE)
        printf(", NUMA node %d", numa_node);
}

static void print_gpu(const struct node *node, int index)
{
    const struct node_gpu *gpu = &node->gpus[index];
    const bool names_vendor = strncmp(gpu->model, gpu->vendor, strlen(gpu->vendor)) == 0;
    printf("  GPU %d: %s%s%s", index, names_vendor ? "" : gpu->vendor, names_vendor ? "" : " ", gpu->model);
    if (gpu->memory_bytes > 0)
        printf(", %.0f GiB", GIB(gpu->memory_bytes));
    print_location(gpu->pci_address, gpu->numa_node);
    if (gpu->nearest_hca != NODE_NONE)
        printf(", nearest %s", node_hca_name(node, gpu->nearest_hca));
    for (int peer = 0, shown = 0; peer < node->gpu_count; peer++) {
        if (peer != index && gpu->peers >> peer & 1)
            printf("%s %d", shown++ ? "" : ", peer access to", peer);
    }
    putchar('\n');
    if (gpu->copy_count == 0)
        return;
    const struct node_copy *small = &gpu->copies[0], *large = &gpu->copies[gpu->copy_count - 1];
    printf("    copies in and out: %s and %s for %s; %s and %s in chunks of %s\n",
           SECONDS(small->to_device_seconds), SECONDS(small->to_host_seconds), BYTES(small->chunk_bytes),
           RATE(large->to_device_bytes_per_second), RATE(large->to_host_bytes_per_second),
           BYTES(large->chunk_bytes));
}

static void print_port(const struct node_port *port)
{
    char guid[NODE_GUID_CAPACITY];
    printf("    port %d: %s", port->number, port->state);
    if (*port->link_layer)
        printf(", %s", port->link_layer);
    if (port->megabits > 0)
        printf(", %.4g Gb/s, MTU %d", port->megabits / 1e3, port->mtu_bytes);
    if (node_format_guid(port->guid, guid))
        printf(", GUID %s", guid);
    putchar('\n');
}

static void print_hca(const struct node_hca *hca)
{
    printf("  HCA %s", hca->name);
    print_location(hca->pci_address, hca->numa_node);
    if (*hca->firmware)
        printf(", firmware %s", hca->firmware);
    putchar('\n');
    for (int port = 0; port < hca->port_count; port++)
        print_port(&hca->ports[port]);
    if (hca->max_queue_pairs > 0)
        printf("    limits: %d queue pairs of %d requests, %d completions a queue, %d memory regions\n",
               hca->max_queue_pairs, hca->max_work_requests, hca->max_completions, hca->max_regions);
    if (hca->register_seconds > 0)
        printf("    registering memory: %s, and %s for each MiB\n", SECONDS(hca->register_seconds),
               SECONDS(hca->register_seconds_per_mib));
}

static void print_group(const struct cluster *cluster, int group)
{
    const struct cluster_host *example = cluster_group_example(cluster, group);
    const struct node *node = &example->node;
    const int size = cluster_group_size(cluster, group);
    if (size == 1)
        printf("Node:");
    else
        printf("%d nodes alike:", size);
    print_hosts(cluster, group_of, group);
    printf("  %s\n  %d %s, %d %s, %d %s, %d %s, %.1f GiB\n", node->cpu,
           COUNTED(node->packages, "package", "packages"),
           COUNTED(node->numa_nodes, "NUMA node", "NUMA nodes"), COUNTED(node->cores, "core", "cores"),
           COUNTED(node->threads, "thread", "threads"), GIB(node->memory_bytes));
    int shown = 0;
    for (int level = 0; level < NODE_CACHE_LEVELS; level++) {
        const struct node_cache *cache = &node->caches[level];
        if (cache->count > 0)
            printf("%s L%d %d x %s", shown++ ? "," : "  caches:", level + 1, cache->count,
                   BYTES(cache->bytes));
    }
    if (shown > 0)
        putchar('\n');
    for (int gpu = 0; gpu < node->gpu_count; gpu++)
        print_gpu(node, gpu);
    for (int hca = 0; hca < node->hca_count; hca++)
        print_hca(&node->hcas[hca]);
    putchar('\n');
}

static void print_speeds(const struct fabric *fabric)
{
    int shown = 0;
    for (int above = INT_MAX; shown < SHOWN_SPEEDS; shown++) {
        int megabits = 0, ends = 0;
        for (const struct fabric_port *port = fabric->ports; port < fabric->ports + fabric->port_count;
             port++) {
            if (port->megabits < above && port->megabits > megabits) {
                megabits = port->megabits;
                ends = 0;
            }
            ends += port->megabits == megabits;
        }
        if (megabits == 0)
            break;
        printf("%s %d at %.4g Gb/s", shown ? "," : "  links:", ends / 2, megabits / 1e3);
        above = megabits;
    }
    if (shown > 0)
        putchar('\n');
}

static void print_leaves(const struct cluster *cluster)
{
    int used = 0;
    for (int leaf = 0; leaf < cluster->fabric->switch_count; leaf++) {
        int host = 0;
        while (host < cluster->host_count && cluster_leaf(cluster, host) != leaf)
            host++;
        if (host < cluster->host_count && used++ < SHOWN_LEAVES) {
            printf("  on %s:", cluster_fabric_name(cluster, leaf));
            print_hosts(cluster, cluster_leaf, leaf);
        }
    }
    if (used > SHOWN_LEAVES)
        printf("  and on %d more leaves\n", used - SHOWN_LEAVES);
}

static void print_fabric(const struct cluster *cluster)
{
    const struct fabric *fabric = cluster->fabric;
    printf("Fabric, from %s", cluster->fabric_source);
    if (strcmp(cluster->fabric_source, CLUSTER_INFERRED) == 0)
        printf(" (confidence %.2f)", cluster->fabric_confidence);
    printf(":\n  %d %s (%d with hosts), %d %s, %d %s", COUNTED(fabric->switch_count, "switch", "switches"),
           cluster_leaf_count(cluster), COUNTED(fabric->host_count, "host", "hosts"),
           COUNTED(fabric->link_count, "link", "links"));
    if (fabric->aggregator_count > 0)
        printf(", %d aggregation %s", COUNTED(fabric->aggregator_count, "node", "nodes"));
    putchar('\n');
    print_speeds(fabric);
    if (fabric->routed_switch_count > 0)
        printf("  routes: tables for %d %s; %" PRId64 " host pairs have no route\n",
               COUNTED(fabric->routed_switch_count, "switch", "switches"), fabric_unroutable_pairs(fabric));
    print_leaves(cluster);
    putchar('\n');
}

static void print_noise(const struct cluster *cluster)
{
    const struct cluster_host *worst = cluster->hosts;
    for (const struct cluster_host *host = worst; host < cluster->hosts + cluster->host_count; host++)
        worst = host->health.noise_share > worst->health.noise_share ? host : worst;
    printf("  %-15s%.2f%% of a core's time, in pauses of up to %s, on %s%s\n", "noise",
           100 * worst->health.noise_share, SECONDS(worst->health.longest_pause_seconds), worst->name,
           cluster->host_count > 1 ? " (the worst)" : "");
}

static void print_health(const struct cluster *cluster)
{
    static const char *const labels[HEALTH_LEVEL_COUNT] = {"same cache", "same node", "same leaf",
                                                           "across leaves", "between nodes"};
    const struct health *health = &cluster->health;
    puts("Measured:");
    for (enum health_level level = 0; level < HEALTH_LEVEL_COUNT; level++) {
        const struct health_path *path = &health->levels[level];
        if (path->latency_seconds > 0)
            printf("  %-15s%s, %s each way\n", labels[level], SECONDS(path->latency_seconds),
                   RATE(path->bytes_per_second));
    }
    if (health->bisection_bytes_per_second > 0)
        printf("  %-15s%s each way, oversubscribed %.1f to 1\n", "bisection",
               RATE(health->bisection_bytes_per_second), health->oversubscription);
    if (health->hot_spot_senders > 0)
        printf("  %-15s%d senders to one host take %.1f times as long as one, at %s in all\n", "hot spot",
               health->hot_spot_senders, health->hot_spot_slowdown, RATE(health->hot_spot_bytes_per_second));
    for (const struct health_scaling *step = health->scaling; step < health->scaling + health->scaling_count;
         step++)
        printf("  %-15s%d nodes: barrier %s, %s bcast %s\n", step == health->scaling ? "scaling" : "",
               step->nodes, SECONDS(step->barrier_seconds), BYTES(HEALTH_BCAST_BYTES),
               SECONDS(step->bcast_seconds));
    print_noise(cluster);
    putchar('\n');
}

static int print_findings(const struct cluster *cluster, enum cluster_finding_kind kind)
{
    const char *label = kind == CLUSTER_NOTE ? "Note" : "Warning";
    const int shown = kind == CLUSTER_NOTE ? INT_MAX : SHOWN_FINDINGS;
    int count = 0;
    for (int index = 0; index < cluster->finding_count; index++) {
        if (cluster->findings[index].kind == kind && count++ < shown)
            printf("%s: %s\n", label, cluster->findings[index].message);
    }
    if (count > shown)
        printf("%s: and %d more like these, which --json lists\n", label, count - shown);
    return count;
}

void probe_print_summary(const struct cluster *cluster)
{
    if (cluster->rank_count > 0)
        print_job(cluster);
    for (int group = 0; group < cluster->group_count; group++)
        print_group(cluster, group);
    if (cluster->fabric)
        print_fabric(cluster);
    if (cluster->rank_count > 0)
        print_health(cluster);
    print_findings(cluster, CLUSTER_NOTE);
    int warnings = 0;
    for (enum cluster_finding_kind kind = CLUSTER_NOTE + 1; kind < CLUSTER_FINDING_KIND_COUNT; kind++)
        warnings += print_findings(cluster, kind);
    if (warnings == 0)
        puts("No warnings.");
}
