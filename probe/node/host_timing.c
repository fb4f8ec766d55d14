/* What can be measured inside one host: paths between its ranks, its speed, and its noise. */
#include "base/clock.h"
#include "job/ranks.h"
#include "probe/node/host.h"
#include "probe/transfer.h"

#include <math.h>
#include <stdlib.h>

enum { CHUNK_BYTES = 64 << 10, WORK_STEPS = 10000, WORK_SAMPLES = 200 };

static const double PING_SECONDS = 0.005, EXCHANGE_SECONDS = 0.02, NOISE_SECONDS = 0.1;
static const double SHORTEST_PAUSE_SECONDS = 5e-6; /* well above what reading the clock takes */

static bool share_cache(const struct node_place *place, const struct node_place *other)
{
    return place->last_cache != NODE_NONE && place->last_cache == other->last_cache;
}

/* The first rank's partner at a level: on a core of its own if possible, and otherwise the farthest. */
static int choose_partner(const struct node_place *places, int count, bool same_cache)
{
    int partner = NODE_NONE, best_score = -1;
    for (int rank = 1; rank < count; rank++) {
        const int score = (places[rank].core != places[0].core) + (places[rank].package != places[0].package);
        if (share_cache(&places[0], &places[rank]) == same_cache && score > best_score) {
            partner = rank;
            best_score = score;
        }
    }
    return partner;
}

static struct health_path measure_pair(MPI_Comm ranks, int partner)
{
    struct health_path path = {0};
    const int self = ranks_own(ranks);
    if (partner != NODE_NONE && (self == 0 || self == partner)) {
        const int peer = partner - self;
        char *buffer = transfer_allocate(CHUNK_BYTES);
        transfer_exchange(ranks, peer, buffer, CHUNK_BYTES, 0);
        path.latency_seconds = transfer_ping(ranks, peer, PING_SECONDS).median_seconds;
        path.bytes_per_second = transfer_exchange(ranks, peer, buffer, CHUNK_BYTES, EXCHANGE_SECONDS);
        free(buffer);
    }
    ranks_sleep_barrier(ranks);
    return path;
}

/* A chain of dependent steps runs at the clock's speed, whatever the memory or a sibling thread does. */
static double time_work(void)
{
    double least = INFINITY;
    volatile uint64_t kept = 1;
    for (int sample = 0; sample < WORK_SAMPLES; sample++) {
        const double start = clock_seconds();
        uint64_t value = kept;
        for (int step = 0; step < WORK_STEPS; step++)
            value = value * value + 3;
        kept = value;
        least = fmin(least, clock_seconds() - start);
    }
    return least;
}

/* Reads the clock without rest: a gap between two readings is time that something else took. */
static void listen_for_noise(double *share, double *longest_seconds)
{
    const double start = clock_seconds();
    double now = start, lost = 0;
    *longest_seconds = 0;
    while (now - start < NOISE_SECONDS) {
        const double before = now;
        now = clock_seconds();
        if (now - before > SHORTEST_PAUSE_SECONDS) {
            lost += now - before;
            *longest_seconds = fmax(*longest_seconds, now - before);
        }
    }
    *share = lost / (now - start);
}

void host_measure(MPI_Comm ranks, const struct node_place *place, struct host_report *report)
{
    const int count = ranks_count(ranks);
    struct node_place *places = ranks_allocate(count, sizeof *places);
    PMPI_Allgather(place, sizeof *place, MPI_BYTE, places, sizeof *place, MPI_BYTE, ranks);
    report->same_cache = measure_pair(ranks, choose_partner(places, count, true));
    report->same_node = measure_pair(ranks, choose_partner(places, count, false));
    free(places);

    enum { WORK, SHARE, PAUSE, FIGURE_COUNT };
    double worst[FIGURE_COUNT];
    listen_for_noise(&worst[SHARE], &worst[PAUSE]);
    worst[WORK] = time_work();
    PMPI_Allreduce(MPI_IN_PLACE, worst, FIGURE_COUNT, MPI_DOUBLE, MPI_MAX, ranks);
    report->host.health = (struct health_host){
        .work_seconds = worst[WORK], .noise_share = worst[SHARE], .longest_pause_seconds = worst[PAUSE]};
}
