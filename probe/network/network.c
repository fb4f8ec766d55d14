#include "probe/network/network.h"

#include "base/quantity.h"
#include "job/ranks.h"

#include <math.h>
#include <stdlib.h>

enum { TURNS_WITHIN_LEAVES = 3, FEWEST_LEAVES_TO_COMPARE = 3 };

static const double FULL_SPEED_SHARE = 0.8;

bool network_is_slow(const struct rounds *rounds, int host, double usual_bytes_per_second)
{
    return rounds->best[host].bytes_per_second < HEALTH_SLOW_SHARE * usual_bytes_per_second;
}

/* ROUNDS_NOBODY if there is none but `except`. */
static int fastest_host(const struct rounds *rounds, const int *hosts, int count, int except)
{
    int fastest = ROUNDS_NOBODY;
    for (const int *host = hosts; host < hosts + count; host++) {
        if (*host != except && (fastest == ROUNDS_NOBODY || rounds->best[*host].bytes_per_second >
                                                                rounds->best[fastest].bytes_per_second))
            fastest = *host;
    }
    return fastest;
}

void network_recheck(struct rounds *rounds, const int *hosts, int count)
{
    for (const int *host = hosts; host < hosts + count; host++) {
        const int other = fastest_host(rounds, hosts, count, *host);
        if (other != ROUNDS_NOBODY &&
            rounds->best[*host].bytes_per_second <= FULL_SPEED_SHARE * rounds->best[other].bytes_per_second)
            rounds_run_alone(rounds, *host, other);
    }
}

static int compare_positions(const void *left, const void *right, void *context)
{
    const struct cluster *cluster = context;
    const int hosts[] = {*(const int *)left, *(const int *)right};
    long keys[2];
    for (int side = 0; side < 2; side++) {
        const int host = hosts[side];
        keys[side] = cluster_leaf(cluster, host) == FABRIC_NONE
                         ? (long)FABRIC_NODE_LIMIT + host
                         : cluster->fabric->nodes[cluster->hosts[host].fabric_host].position;
    }
    return (keys[0] > keys[1]) - (keys[0] < keys[1]);
}

static void arrange(struct cluster *cluster, struct leaf_order *order)
{
    for (int host = 0; host < cluster->host_count; host++)
        order->hosts[host] = host;
    qsort_r(order->hosts, cluster->host_count, sizeof *order->hosts, compare_positions, cluster);
    for (int index = 0, previous = FABRIC_NONE; index < cluster->host_count; index++) {
        const int leaf = cluster_leaf(cluster, order->hosts[index]);
        if (leaf == FABRIC_NONE)
            break;
        order->leaf_count += leaf != previous;
        order->starts[order->leaf_count] = index + 1;
        previous = leaf;
    }
}

static struct leaf_order share_leaf_order(const struct rounds *rounds, struct cluster *cluster)
{
    const int numbers = 2 * rounds->host_count + 1;
    struct leaf_order order = {.hosts = ranks_allocate(numbers, sizeof *order.hosts)};
    order.starts = order.hosts + rounds->host_count;
    if (rounds->self == 0)
        arrange(cluster, &order);
    PMPI_Bcast(&order.leaf_count, 1, MPI_INT, 0, rounds->comm);
    PMPI_Bcast(order.hosts, numbers, MPI_INT, 0, rounds->comm);
    return order;
}

static const int *leaf_hosts(const struct leaf_order *order, int leaf)
{
    return order->hosts + order->starts[leaf];
}

static int leaf_size(const struct leaf_order *order, int leaf)
{
    return order->starts[leaf + 1] - order->starts[leaf];
}

static struct health_path measure_within_leaves(struct rounds *rounds, const struct leaf_order *order)
{
    struct health_path turns[TURNS_WITHIN_LEAVES];
    for (int turn = 0; turn < TURNS_WITHIN_LEAVES; turn++) {
        for (int leaf = 0; leaf < order->leaf_count; leaf++)
            rounds_pair_turn(rounds, leaf_hosts(order, leaf), leaf_size(order, leaf), turn);
        rounds_run(rounds);
        turns[turn] = rounds_median(rounds->last, rounds->host_count);
    }
    for (int leaf = 0; leaf < order->leaf_count; leaf++)
        network_recheck(rounds, leaf_hosts(order, leaf), leaf_size(order, leaf));
    return rounds_median(turns, TURNS_WITHIN_LEAVES);
}

static int leaf_fastest_host(const struct rounds *rounds, const struct leaf_order *order, int leaf)
{
    return fastest_host(rounds, leaf_hosts(order, leaf), leaf_size(order, leaf), ROUNDS_NOBODY);
}

/* `ring[i]` is the path from leaf i to the next. A leaf is to blame if both of its paths are slow. */
static void check_uplinks(const struct rounds *rounds, const struct leaf_order *order,
                          const struct health_path *ring, struct cluster *cluster)
{
    const int count = order->leaf_count;
    struct health_path *best = ranks_allocate(count, sizeof *best);
    for (int leaf = 0; leaf < count; leaf++)
        best[leaf].bytes_per_second =
            fmax(ring[leaf].bytes_per_second, ring[(leaf + count - 1) % count].bytes_per_second);
    const double usual = rounds_median(best, count).bytes_per_second;
    for (int leaf = 0; leaf < count; leaf++) {
        const int fastest = leaf_fastest_host(rounds, order, leaf);
        if (best[leaf].bytes_per_second < HEALTH_SLOW_SHARE * usual &&
            !network_is_slow(rounds, fastest, usual))
            cluster_report(cluster, CLUSTER_SLOW_LINK, CLUSTER_NONE,
                           "switch %s has a slow uplink: %s to other leaves, against the usual %s",
                           cluster_fabric_name(cluster, cluster_leaf(cluster, fastest)),
                           QUANTITY_TEXT(QUANTITY_BANDWIDTH, best[leaf].bytes_per_second),
                           QUANTITY_TEXT(QUANTITY_BANDWIDTH, usual));
    }
    free(best);
}

static struct health_path measure_across_leaves(struct rounds *rounds, const struct leaf_order *order,
                                                struct cluster *cluster)
{
    const int count = order->leaf_count;
    struct health_path *ring = ranks_allocate(count, sizeof *ring);
    for (int leaf = 0; leaf < count; leaf++)
        ring[leaf] = rounds_run_alone(rounds, leaf_fastest_host(rounds, order, leaf),
                                      leaf_fastest_host(rounds, order, (leaf + 1) % count));
    if (rounds->self == 0 && count >= FEWEST_LEAVES_TO_COMPARE)
        check_uplinks(rounds, order, ring, cluster);
    const struct health_path median = rounds_median(ring, count);
    free(ring);
    return median;
}

static void measure_levels(struct rounds *rounds, const struct leaf_order *order, struct cluster *cluster)
{
    struct health_path *levels = cluster->health.levels;
    if (order->leaf_count > 0)
        levels[HEALTH_SAME_LEAF] = measure_within_leaves(rounds, order);
    network_recheck(rounds, order->hosts, rounds->host_count);
    if (order->leaf_count > 1)
        levels[HEALTH_ACROSS_LEAVES] = measure_across_leaves(rounds, order, cluster);
    if (levels[HEALTH_SAME_LEAF].latency_seconds == 0 && order->leaf_count < 2)
        levels[HEALTH_BETWEEN_NODES] = rounds_median(rounds->best, rounds->host_count);
}

void network_measure(MPI_Comm leaders, struct cluster *cluster)
{
    struct rounds rounds;
    rounds_start(leaders, &rounds);
    int fabric_is_known = cluster->fabric != NULL;
    PMPI_Bcast(&fabric_is_known, 1, MPI_INT, 0, leaders);
    if (!fabric_is_known)
        network_infer(&rounds, cluster);

    struct leaf_order order = share_leaf_order(&rounds, cluster);
    measure_levels(&rounds, &order, cluster);
    network_stress(&rounds, &order, &cluster->health);
    for (int host = 0; host < cluster->host_count; host++)
        cluster->hosts[host].health.network = rounds.best[host];
    cluster->health.rounds = rounds.count;
    free(order.hosts);
    rounds_end(&rounds);
}
