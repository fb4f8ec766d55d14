/* How the network behaves when all hosts use it at once. */
#include "base/clock.h"
#include "base/median.h"
#include "job/ranks.h"
#include "probe/network/network.h"
#include "probe/transfer.h"

#include <math.h>
#include <stdlib.h>

enum {
    REPEATS = 3,
    COLLECTIVE_REPEATS = 9,
    MOST_SENDERS = 64,
    LARGEST_MESSAGE_BYTES = 1 << 20,
    TAG_HOT_SPOT = 9
};

/* The layout keeps leaves and subtrees together, so its middle cuts the fewest links. */
static void measure_bisection(struct rounds *rounds, const int *hosts, struct health *health)
{
    const int pairs = rounds->host_count / 2, across = rounds->host_count - pairs;
    double totals[REPEATS] = {0}, possible = 0;
    for (int repeat = 0; repeat < REPEATS; repeat++) {
        for (int pair = 0; pair < pairs; pair++)
            rounds_pair(rounds, hosts[pair], hosts[across + (pair + repeat) % pairs]);
        rounds_run(rounds);
        for (int pair = 0; pair < pairs; pair++) {
            const int host = hosts[pair], other = hosts[across + (pair + repeat) % pairs];
            totals[repeat] +=
                (rounds->last[host].bytes_per_second + rounds->last[other].bytes_per_second) / 2;
            possible +=
                fmin(rounds->best[host].bytes_per_second, rounds->best[other].bytes_per_second) / REPEATS;
        }
    }
    health->bisection_bytes_per_second = median_above_zero(totals, REPEATS);
    health->oversubscription = possible / health->bisection_bytes_per_second;
}

/* From the target's word to the senders, until it has a message from each. Known to the target only. */
static double time_inflow(const struct rounds *rounds, int target, const int *senders, int count, int bytes,
                          char *buffer)
{
    if (rounds->self != target) {
        for (int index = 0; index < count; index++) {
            if (senders[index] != rounds->self)
                continue;
            PMPI_Recv(NULL, 0, MPI_BYTE, target, TAG_HOT_SPOT, rounds->comm, MPI_STATUS_IGNORE);
            PMPI_Send(rounds->buffer, bytes, MPI_BYTE, target, TAG_HOT_SPOT, rounds->comm);
        }
        return 0;
    }
    MPI_Request requests[MOST_SENDERS];
    MPI_Status statuses[MOST_SENDERS];
    for (int index = 0; index < count; index++)
        PMPI_Irecv(buffer + (size_t)index * bytes, bytes, MPI_BYTE, senders[index], TAG_HOT_SPOT,
                   rounds->comm, &requests[index]);
    const double start = clock_seconds();
    for (int index = 0; index < count; index++)
        PMPI_Send(NULL, 0, MPI_BYTE, senders[index], TAG_HOT_SPOT, rounds->comm);
    PMPI_Waitall(count, requests, statuses);
    return clock_seconds() - start;
}

static double median_inflow(struct rounds *rounds, int target, const int *senders, int count, int bytes)
{
    char *buffer = ranks_allocate(rounds->self == target ? count : 0, bytes);
    double seconds[REPEATS];
    for (int repeat = 0; repeat < REPEATS; repeat++) {
        rounds_synchronize(rounds);
        seconds[repeat] = time_inflow(rounds, target, senders, count, bytes, buffer);
    }
    free(buffer);
    double median = median_above_zero(seconds, REPEATS);
    ranks_sleep_barrier(rounds->comm);
    PMPI_Bcast(&median, 1, MPI_DOUBLE, target, rounds->comm);
    return median;
}

/* Slow hosts stay out: their own links would hide the hot spot. */
static void measure_hot_spot(struct rounds *rounds, const int *hosts, struct health *health)
{
    const double usual = rounds_median(rounds->best, rounds->host_count).bytes_per_second;
    int healthy[1 + MOST_SENDERS], count = 0;
    for (int index = 0; index < rounds->host_count && count <= MOST_SENDERS; index++) {
        if (!network_is_slow(rounds, hosts[index], usual))
            healthy[count++] = hosts[index];
    }
    const int senders = count - 1;
    if (senders < 2)
        return;
    const int bytes = (int)fmin(TRANSFER_LANES * (double)rounds->chunk_bytes, LARGEST_MESSAGE_BYTES);
    const double alone = median_inflow(rounds, healthy[0], healthy + 1, 1, bytes);
    const double together = median_inflow(rounds, healthy[0], healthy + 1, senders, bytes);
    health->hot_spot_senders = senders;
    health->hot_spot_slowdown = together / alone;
    health->hot_spot_bytes_per_second = (double)senders * bytes / together;
}

/* The median of the slowest rank's times. */
static double time_collective(MPI_Comm comm, char *bcast_buffer)
{
    double seconds[COLLECTIVE_REPEATS];
    for (int repeat = 0; repeat < COLLECTIVE_REPEATS; repeat++) {
        PMPI_Barrier(comm);
        const double start = clock_seconds();
        if (bcast_buffer)
            PMPI_Bcast(bcast_buffer, HEALTH_BCAST_BYTES, MPI_BYTE, 0, comm);
        else
            PMPI_Barrier(comm);
        seconds[repeat] = clock_seconds() - start;
    }
    PMPI_Allreduce(MPI_IN_PLACE, seconds, COLLECTIVE_REPEATS, MPI_DOUBLE, MPI_MAX, comm);
    return median_above_zero(seconds, COLLECTIVE_REPEATS);
}

/* On the job's first hosts, so that rank 0 has every result. */
static struct health_scaling measure_scale(struct rounds *rounds, int nodes)
{
    struct health_scaling step = {.nodes = nodes};
    MPI_Comm comm;
    rounds_synchronize(rounds);
    PMPI_Comm_split(rounds->comm, rounds->self < nodes ? 0 : MPI_UNDEFINED, 0, &comm);
    if (comm != MPI_COMM_NULL) {
        step.barrier_seconds = time_collective(comm, NULL);
        step.bcast_seconds = time_collective(comm, rounds->buffer);
        PMPI_Comm_free(&comm);
    }
    return step;
}

void network_stress(struct rounds *rounds, const struct leaf_order *order, struct health *health)
{
    measure_bisection(rounds, order->hosts, health);
    measure_hot_spot(rounds, order->hosts, health);
    for (int nodes = 2; nodes < rounds->host_count; nodes *= 2)
        health->scaling[health->scaling_count++] = measure_scale(rounds, nodes);
    health->scaling[health->scaling_count++] = measure_scale(rounds, rounds->host_count);
}
