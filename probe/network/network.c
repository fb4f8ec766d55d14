#include "probe/network/network.h"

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

static void arrange(struct cluster *cluster, struct network_layout *layout)
{
    for (int host = 0; host < cluster->host_count; host++)
        layout->hosts[host] = host;
    qsort_r(layout->hosts, cluster->host_count, sizeof *layout->hosts, compare_positions, cluster);
    for (int index = 0, previous = FABRIC_NONE; index < cluster->host_count; index++) {
        const int leaf = cluster_leaf(cluster, layout->hosts[index]);
        if (leaf == FABRIC_NONE)
            break;
        layout->leaf_count += leaf != previous;
        layout->starts[layout->leaf_count] = index + 1;
        previous = leaf;
    }
}

static struct network_layout share_layout(const struct rounds *rounds, struct cluster *cluster)
{
    const int numbers = 2 * rounds->host_count + 1;
    struct network_layout layout = {.hosts = ranks_allocate(numbers, sizeof *layout.hosts)};
    layout.starts = layout.hosts + rounds->host_count;
    if (rounds->self == 0)
        arrange(cluster, &layout);
    PMPI_Bcast(&layout.leaf_count, 1, MPI_INT, 0, rounds->comm);
    PMPI_Bcast(layout.hosts, numbers, MPI_INT, 0, rounds->comm);
    return layout;
}

static const int *leaf_hosts(const struct network_layout *layout, int leaf)
{
    return layout->hosts + layout->starts[leaf];
}

static int leaf_size(const struct network_layout *layout, int leaf)
{
    return layout->starts[leaf + 1] - layout->starts[leaf];
}

static struct health_path measure_within_leaves(struct rounds *rounds, const struct network_layout *layout)
{
    struct health_path turns[TURNS_WITHIN_LEAVES];
    for (int turn = 0; turn < TURNS_WITHIN_LEAVES; turn++) {
        for (int leaf = 0; leaf < layout->leaf_count; leaf++)
            rounds_pair_turn(rounds, leaf_hosts(layout, leaf), leaf_size(layout, leaf), turn);
        rounds_run(rounds);
        turns[turn] = rounds_median(rounds->last, rounds->host_count);
    }
    for (int leaf = 0; leaf < layout->leaf_count; leaf++)
        network_recheck(rounds, leaf_hosts(layout, leaf), leaf_size(layout, leaf));
    return rounds_median(turns, TURNS_WITHIN_LEAVES);
}

static int leaf_champion(const struct rounds *rounds, const struct network_layout *layout, int leaf)
{
    return fastest_host(rounds, leaf_hosts(layout, leaf), leaf_size(layout, leaf), ROUNDS_NOBODY);
}

/* `ring[i]` is the path from leaf i to the next. A leaf is to blame if both of its paths are slow. */
static void check_uplinks(const struct rounds *rounds, const struct network_layout *layout,
                          const struct health_path *ring, struct cluster *cluster)
{
    const int count = layout->leaf_count;
    struct health_path *best = ranks_allocate(count, sizeof *best);
    for (int leaf = 0; leaf < count; leaf++)
        best[leaf].bytes_per_second =
            fmax(ring[leaf].bytes_per_second, ring[(leaf + count - 1) % count].bytes_per_second);
    const double usual = rounds_median(best, count).bytes_per_second;
    for (int leaf = 0; leaf < count; leaf++) {
        const int champion = leaf_champion(rounds, layout, leaf);
        char own_text[UNITS_TEXT_CAPACITY], usual_text[UNITS_TEXT_CAPACITY];
        if (best[leaf].bytes_per_second < HEALTH_SLOW_SHARE * usual &&
            !network_is_slow(rounds, champion, usual))
            cluster_report(cluster, CLUSTER_SLOW_LINK, CLUSTER_NONE,
                           "switch %s has a slow uplink: %s to other leaves, against the usual %s",
                           cluster_fabric_name(cluster, cluster_leaf(cluster, champion)),
                           health_format_rate(best[leaf].bytes_per_second, own_text),
                           health_format_rate(usual, usual_text));
    }
    free(best);
}

static struct health_path measure_across_leaves(struct rounds *rounds, const struct network_layout *layout,
                                                struct cluster *cluster)
{
    const int count = layout->leaf_count;
    struct health_path *ring = ranks_allocate(count, sizeof *ring);
    for (int leaf = 0; leaf < count; leaf++)
        ring[leaf] = rounds_run_alone(rounds, leaf_champion(rounds, layout, leaf),
                                      leaf_champion(rounds, layout, (leaf + 1) % count));
    if (rounds->self == 0 && count >= FEWEST_LEAVES_TO_COMPARE)
        check_uplinks(rounds, layout, ring, cluster);
    const struct health_path median = rounds_median(ring, count);
    free(ring);
    return median;
}

static void measure_levels(struct rounds *rounds, const struct network_layout *layout,
                           struct cluster *cluster)
{
    struct health_path *levels = cluster->health.levels;
    if (layout->leaf_count > 0)
        levels[HEALTH_SAME_LEAF] = measure_within_leaves(rounds, layout);
    network_recheck(rounds, layout->hosts, rounds->host_count);
    if (layout->leaf_count > 1)
        levels[HEALTH_ACROSS_LEAVES] = measure_across_leaves(rounds, layout, cluster);
    if (levels[HEALTH_SAME_LEAF].latency_seconds == 0 && layout->leaf_count < 2)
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

    struct network_layout layout = share_layout(&rounds, cluster);
    measure_levels(&rounds, &layout, cluster);
    network_stress(&rounds, &layout, &cluster->health);
    for (int host = 0; host < cluster->host_count; host++)
        cluster->hosts[host].health.network = rounds.best[host];
    cluster->health.rounds = rounds.count;
    free(layout.hosts);
    rounds_end(&rounds);
}
