/* Finds outliers in a cluster. There are no absolute thresholds for speed: each part is compared with its
 * peers. */
#include "inventory/cluster.h"

#include "base/median.h"
#include "base/quantity.h"

#include <stdlib.h>

/* Clock boost alone can make one node a third faster than another. */
static const double SLOW_WORK_FACTOR = 1.5;
static const double SLOW_LATENCY_FACTOR = 4;
static const double NOISY_SHARE = 0.05, NOISY_FACTOR = 3, BUSY_SHARE = 0.2;

enum { COUNTED_RAILS = 64 };

static enum fabric_kind peer_kind(const struct fabric *fabric, int port)
{
    return fabric->nodes[fabric->ports[fabric->ports[port].peer].node].kind;
}

/* How a link compares, at one end, with that switch's other links to the same kind of node. */
struct comparison {
    int faster, not_faster, top_megabits;
};

static struct comparison compare_at(const struct fabric *fabric, int port)
{
    struct comparison result = {0};
    const struct fabric_node *node = &fabric->nodes[fabric->ports[port].node];
    if (node->kind != FABRIC_SWITCH)
        return result;
    for (int other = node->first_port; other < node->first_port + node->port_count; other++) {
        const int megabits = fabric->ports[other].megabits;
        if (other == port || megabits == 0 || peer_kind(fabric, other) != peer_kind(fabric, port))
            continue;
        ++*(megabits > fabric->ports[port].megabits ? &result.faster : &result.not_faster);
        if (megabits > result.top_megabits)
            result.top_megabits = megabits;
    }
    return result;
}

static int job_host(const struct cluster *cluster, int fabric_node)
{
    for (int host = 0; host < cluster->host_count; host++) {
        if (cluster->hosts[host].fabric_host == fabric_node)
            return host;
    }
    return CLUSTER_NONE;
}

/* An older switch runs all its links slowly, and is not at fault: so neither end may find the speed usual. */
static void check_link(struct cluster *cluster, int port)
{
    const struct fabric *fabric = cluster->fabric;
    const struct fabric_port *near = &fabric->ports[port], *far = &fabric->ports[near->peer];
    const struct comparison ends[] = {compare_at(fabric, port), compare_at(fabric, near->peer)};
    for (int end = 0; end < 2; end++) {
        if (ends[end].not_faster > 0 && ends[end].not_faster >= ends[end].faster)
            return;
    }
    if (ends[0].faster + ends[1].faster > 0)
        cluster_report(cluster, CLUSTER_DEGRADED_LINK, job_host(cluster, far->node),
                       "the link from %s port %d to %s port %d runs at %.4g Gb/s; those beside it reach %.4g",
                       fabric->nodes[near->node].name, near->number, fabric->nodes[far->node].name,
                       far->number, near->megabits / 1e3, ends[ends[0].faster == 0].top_megabits / 1e3);
}

/* An adapter that names no host stands as a host of its own, whatever its real host has. */
static bool rails_are_known(const struct fabric_node *host)
{
    return host->name[0] != '0' || host->name[1] != 'x';
}

static void check_rails(struct cluster *cluster)
{
    const struct fabric *fabric = cluster->fabric;
    const struct fabric_node *hosts = fabric->nodes + fabric->switch_count;
    int hosts_with[COUNTED_RAILS] = {0}, usual = 0;
    for (const struct fabric_node *host = hosts; host < hosts + fabric->host_count; host++) {
        if (rails_are_known(host) && host->port_count < COUNTED_RAILS &&
            ++hosts_with[host->port_count] > hosts_with[usual])
            usual = host->port_count;
    }
    for (const struct fabric_node *host = hosts; host < hosts + fabric->host_count; host++) {
        if (rails_are_known(host) && host->port_count < usual)
            cluster_report(cluster, CLUSTER_DEGRADED_LINK, job_host(cluster, (int)(host - fabric->nodes)),
                           "%s has %d of the %d links that most hosts have", host->name, host->port_count,
                           usual);
    }
}

void cluster_check_links(struct cluster *cluster)
{
    const struct fabric *fabric = cluster->fabric;
    for (int port = 0; port < fabric->port_count; port++) {
        if (port < fabric->ports[port].peer && fabric->ports[port].megabits > 0)
            check_link(cluster, port);
    }
    check_rails(cluster);
}

/* Over one group or, with CLUSTER_NONE, all hosts. `offset` is that of a member of struct health_host. */
static double median_of(const struct cluster *cluster, int group, size_t offset)
{
    double *values = calloc((size_t)cluster->host_count, sizeof *values);
    if (!values)
        return 0;
    for (int host = 0; host < cluster->host_count; host++) {
        if (group == CLUSTER_NONE || cluster->hosts[host].group == group)
            values[host] = *(const double *)((const char *)&cluster->hosts[host].health + offset);
    }
    const double median = median_above_zero(values, (size_t)cluster->host_count);
    free(values);
    return median;
}

#define MEDIAN(cluster, group, member) median_of(cluster, group, offsetof(struct health_host, member))

static void check_network(struct cluster *cluster)
{
    const double usual_rate = MEDIAN(cluster, CLUSTER_NONE, network.bytes_per_second);
    const double usual_latency = MEDIAN(cluster, CLUSTER_NONE, network.latency_seconds);
    for (int index = 0; index < cluster->host_count; index++) {
        const struct cluster_host *host = &cluster->hosts[index];
        const struct health_path *best = &host->health.network;
        if (best->bytes_per_second < HEALTH_SLOW_SHARE * usual_rate)
            cluster_report(cluster, CLUSTER_SLOW_LINK, index,
                           "%s has a slow link: %s at best, against the usual %s", host->name,
                           QUANTITY_TEXT(QUANTITY_BANDWIDTH, best->bytes_per_second),
                           QUANTITY_TEXT(QUANTITY_BANDWIDTH, usual_rate));
        else if (best->latency_seconds > SLOW_LATENCY_FACTOR * usual_latency)
            cluster_report(cluster, CLUSTER_SLOW_NODE, index,
                           "%s answers slowly: %s at best, against the usual %s", host->name,
                           QUANTITY_TEXT(QUANTITY_SECONDS, best->latency_seconds),
                           QUANTITY_TEXT(QUANTITY_SECONDS, usual_latency));
    }
}

static void check_work(struct cluster *cluster, int group)
{
    const double usual_seconds = MEDIAN(cluster, group, work_seconds);
    for (int index = 0; index < cluster->host_count; index++) {
        const struct cluster_host *host = &cluster->hosts[index];
        if (host->group == group && host->health.work_seconds > SLOW_WORK_FACTOR * usual_seconds)
            cluster_report(cluster, CLUSTER_SLOW_NODE, index,
                           "%s computes %.1f times slower than the nodes of its kind: is it throttled?",
                           host->name, host->health.work_seconds / usual_seconds);
    }
}

bool cluster_is_busy(const struct cluster *cluster)
{
    return MEDIAN(cluster, CLUSTER_NONE, noise_share) > BUSY_SHARE;
}

static void check_noise(struct cluster *cluster)
{
    const double usual_share = MEDIAN(cluster, CLUSTER_NONE, noise_share);
    if (cluster_is_busy(cluster))
        cluster_report(
            cluster, CLUSTER_NOISY_NODE, cluster->host_count == 1 ? 0 : CLUSTER_NONE,
            "ranks lose %.0f%% of their time to other work or to each other, so timings are unreliable",
            100 * usual_share);
    for (int index = 0; index < cluster->host_count; index++) {
        const struct cluster_host *host = &cluster->hosts[index];
        if (host->health.noise_share > NOISY_SHARE && host->health.noise_share > NOISY_FACTOR * usual_share)
            cluster_report(cluster, CLUSTER_NOISY_NODE, index,
                           "%s is noisy: a core lost %.1f%% of its time, against the usual %.2f%%",
                           host->name, 100 * host->health.noise_share, 100 * usual_share);
    }
}

void cluster_check_health(struct cluster *cluster)
{
    check_network(cluster);
    for (int group = 0; group < cluster->group_count; group++)
        check_work(cluster, group);
    check_noise(cluster);
}
