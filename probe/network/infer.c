/* Finds the leaves by timing alone: round-robin tournaments among the healthy hosts, and then a test for each
 * host left unplaced. */
#include "base/median.h"
#include "fabric/builder.h"
#include "job/ranks.h"
#include "probe/network/leaves.h"
#include "probe/network/network.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FEWEST_HOSTS = 4, MOST_HOSTS = 4096 }; /* rank 0 keeps 24 bytes for each ordered pair */
enum { FEW_HOSTS = 16, MOST_SERIES = 3, LOADED_PINGS = 5 };

static const double CLEARLY_NEARER_FACTOR = 2.5;
static const double CONTENDED_SHARE = 0.1; /* of transfers; more than noise slows down */

/* A pair's bandwidth depends on the other pairs of its round, so each tournament shuffles the hosts. */
static void shuffle(int *hosts, int count, unsigned *seed)
{
    for (int last = count - 1; last > 0; last--) {
        const int chosen = rand_r(seed) % (last + 1), host = hosts[chosen];
        hosts[chosen] = hosts[last];
        hosts[last] = host;
    }
}

static void record(const struct rounds *rounds, const int *partners, int half, struct leaves_timings *timings)
{
    for (int host = 0; host < rounds->host_count; host++) {
        const int partner = partners[host];
        if (partner == ROUNDS_NOBODY)
            continue;
        const struct health_path *own = &rounds->last[host], *other = &rounds->last[partner];
        const size_t cell = (size_t)host * rounds->host_count + partner;
        timings->latency_seconds[half][cell] += (float)own->latency_seconds;
        timings->bytes_per_second[half][cell] += (float)(own->bytes_per_second + other->bytes_per_second);
    }
}

static int count_slowed(const struct rounds *rounds, const int *partners)
{
    int slowed = 0;
    for (int host = 0; host < rounds->host_count; host++) {
        if (partners[host] != ROUNDS_NOBODY)
            slowed += rounds->last[host].bytes_per_second <
                      HEALTH_SLOW_SHARE * fmin(rounds->best[host].bytes_per_second,
                                               rounds->best[partners[host]].bytes_per_second);
    }
    return slowed;
}

/* With few hosts, a pair across leaves can have the uplinks to itself by luck, so they get twice the rounds.
 * Returns whether pairs were seen to slow each other. */
static bool play_series(struct rounds *rounds, struct leaves_timings *timings)
{
    const int count = rounds->host_count, tournaments = LEAVES_HALVES * (count <= FEW_HOSTS ? 2 : 1);
    int *slots = ranks_allocate(2 * (size_t)count, sizeof *slots), *partners = slots + count, slowed = 0;
    for (int host = 0; host < count; host++)
        slots[host] = host;
    unsigned seed = rounds->count;
    for (int tournament = 0; tournament < tournaments; tournament++) {
        shuffle(slots, count, &seed);
        for (int turn = 0; turn < rounds_turns(count); turn++) {
            rounds_pair_turn(rounds, slots, count, turn);
            memcpy(partners, rounds->partners, count * sizeof *partners);
            rounds_run(rounds);
            slowed += count_slowed(rounds, partners);
            if (rounds->self == 0)
                record(rounds, partners, tournament % LEAVES_HALVES, timings);
        }
    }
    network_recheck(rounds, slots, count);
    free(slots);
    return slowed > CONTENDED_SHARE * tournaments * count * (count - 1);
}

/* A host with a slow link never fills an uplink, so its bandwidth says nothing about its place. */
static struct leaves_result group_healthy_hosts(const struct rounds *rounds,
                                                const struct leaves_timings *timings, int *leaf_of)
{
    const double usual = rounds_median(rounds->best, rounds->host_count).bytes_per_second;
    bool *usable = ranks_allocate(rounds->host_count, sizeof *usable);
    for (int host = 0; host < rounds->host_count; host++)
        usable[host] = !network_is_slow(rounds, host, usual);
    const struct leaves_result result = leaves_infer(timings, usable, leaf_of);
    free(usable);
    return result;
}

/* Only rank 0 gets the full result; the others get each host's leaf. */
static struct leaves_result find_leaves(struct rounds *rounds, const struct cluster *cluster, int *leaf_of)
{
    const size_t cells = rounds->self == 0 ? (size_t)rounds->host_count * rounds->host_count : 0;
    float *matrices = ranks_allocate(4 * cells, sizeof *matrices);
    struct leaves_timings timings = {rounds->host_count,
                                     {matrices, matrices + cells},
                                     {matrices + 2 * cells, matrices + 3 * cells},
                                     rounds->self == 0 && !cluster_is_busy(cluster)};
    struct leaves_result result = {0};
    /* Mild oversubscription shows in only some rounds, and takes more of them to tell from noise. */
    for (int series = 0, go_on = true; go_on && series < MOST_SERIES; series++) {
        const bool contended = play_series(rounds, &timings);
        if (rounds->self == 0)
            result = group_healthy_hosts(rounds, &timings, leaf_of);
        go_on = contended && result.confidence < LEAVES_CONVINCING;
        ranks_sleep_barrier(rounds->comm);
        PMPI_Bcast(&go_on, 1, MPI_INT, 0, rounds->comm);
    }
    free(matrices);
    PMPI_Bcast(&result.leaf_count, 1, MPI_INT, 0, rounds->comm);
    PMPI_Bcast(leaf_of, rounds->host_count, MPI_INT, 0, rounds->comm);
    return result;
}

/* Pairs all of a leaf's hosts but the first with hosts of other leaves, and returns that first. */
static int load_uplinks(struct rounds *rounds, const int *leaf_of, int leaf)
{
    int spare = ROUNDS_NOBODY, outside = 0;
    for (int host = 0; host < rounds->host_count; host++) {
        if (leaf_of[host] != leaf)
            continue;
        while (outside < rounds->host_count &&
               (leaf_of[outside] == leaf || leaf_of[outside] == LEAVES_UNPLACED))
            outside++;
        if (spare == ROUNDS_NOBODY)
            spare = host;
        else if (outside < rounds->host_count)
            rounds_pair(rounds, host, outside++);
    }
    return spare;
}

/* While a leaf's uplinks are full, only a host inside it can reach one of its idle hosts without queueing. */
static int locate_host(struct rounds *rounds, const int *leaf_of, int leaf_count, int unplaced)
{
    double least = INFINITY, second_least = INFINITY;
    int nearest = LEAVES_UNPLACED;
    for (int leaf = 0; leaf < leaf_count; leaf++) {
        double samples[LOADED_PINGS];
        for (int sample = 0; sample < LOADED_PINGS; sample++)
            samples[sample] = rounds_ping_under_load(rounds, unplaced, load_uplinks(rounds, leaf_of, leaf));
        const double seconds = median_above_zero(samples, LOADED_PINGS);
        second_least = fmin(second_least, fmax(least, seconds));
        nearest = seconds < least ? leaf : nearest;
        least = fmin(least, seconds);
    }
    return least * CLEARLY_NEARER_FACTOR < second_least ? nearest : LEAVES_UNPLACED;
}

/* Stops before the rounds would outgrow the host count. */
static void locate_unplaced_hosts(struct rounds *rounds, const int *leaf_of, int leaf_count,
                                  int *final_leaf_of)
{
    int tests_left = rounds->host_count;
    for (int host = 0; host < rounds->host_count; host++) {
        final_leaf_of[host] = leaf_of[host];
        if (leaf_of[host] == LEAVES_UNPLACED && (tests_left -= leaf_count) >= 0)
            final_leaf_of[host] = locate_host(rounds, leaf_of, leaf_count, host);
    }
}

static void build_fabric(const struct leaves_result *result, const int *leaf_of, struct cluster *cluster)
{
    struct fabric_builder *builder = fabric_builder_create();
    for (int leaf = 0; leaf < result->leaf_count; leaf++) { /* so that a leaf's handle is its number */
        char name[32];
        snprintf(name, sizeof name, "leaf%d", leaf);
        fabric_add_node(builder, FABRIC_SWITCH, name, 0);
    }
    const int spine = fabric_add_node(builder, FABRIC_SWITCH, "spine", 0);
    for (int leaf = 0; leaf < result->leaf_count; leaf++)
        fabric_connect(builder, leaf, spine);
    for (int host = 0; host < cluster->host_count; host++) {
        if (leaf_of[host] != LEAVES_UNPLACED)
            fabric_connect(builder, leaf_of[host],
                           fabric_add_node(builder, FABRIC_HOST, cluster->hosts[host].name, 0));
    }
    struct error error;
    if (!fabric_build(builder, &cluster->fabric, &error)) {
        cluster_report(cluster, CLUSTER_NOTE, CLUSTER_NONE, "cannot keep the inferred leaves: %.256s",
                       error.message);
        return;
    }
    snprintf(cluster->fabric_source, sizeof cluster->fabric_source, CLUSTER_INFERRED);
    cluster->fabric_confidence = result->confidence;
    cluster_report(
        cluster, CLUSTER_NOTE, CLUSTER_NONE,
        "the leaves are inferred from %s; the one switch above them stands for the rest of the fabric",
        result->evidence);
    cluster_match_hosts(cluster);
}

void network_infer(struct rounds *rounds, struct cluster *cluster)
{
    if (rounds->host_count < FEWEST_HOSTS || rounds->host_count > MOST_HOSTS) {
        cluster_report(cluster, CLUSTER_NOTE, CLUSTER_NONE,
                       "no fabric: timing can infer the switches of %d to %d hosts; give --topology",
                       FEWEST_HOSTS, MOST_HOSTS);
        return;
    }
    int *leaf_of = ranks_allocate(2 * (size_t)rounds->host_count, sizeof *leaf_of);
    int *final_leaf_of = leaf_of + rounds->host_count;
    const struct leaves_result result = find_leaves(rounds, cluster, leaf_of);
    if (result.leaf_count == 0) {
        cluster_report(cluster, CLUSTER_NOTE, CLUSTER_NONE,
                       "no fabric: timing shows no clear groups of hosts, so they share a switch or the "
                       "difference is lost in noise; give --topology");
    } else {
        locate_unplaced_hosts(rounds, leaf_of, result.leaf_count, final_leaf_of);
        if (rounds->self == 0)
            build_fabric(&result, final_leaf_of, cluster);
    }
    free(leaf_of);
}
