#include "probe/network/rounds.h"

#include "base/median.h"
#include "job/ranks.h"
#include "probe/transfer.h"

#include <math.h>
#include <stdlib.h>

enum { SMALLEST_CHUNK_BYTES = 8 << 10, LARGEST_CHUNK_BYTES = 256 << 10, CHUNKS_A_ROUND = 6 * TRANSFER_LANES };

static const double CHUNK_SECONDS = 0.0005, SHORTEST_ROUND_SECONDS = 0.005, LONGEST_ROUND_SECONDS = 0.1;
static const double PING_SHARE = 0.1; /* of a round's length */

static void clear_partners(struct rounds *rounds)
{
    for (int host = 0; host < rounds->host_count; host++)
        rounds->partners[host] = ROUNDS_NOBODY;
}

static void pair_neighbours(struct rounds *rounds)
{
    for (int host = 0; host + 1 < rounds->host_count; host += 2)
        rounds_pair(rounds, host, host + 1);
}

/* Small chunks understate a fast network's speed, so the estimate is made twice. */
static void calibrate(struct rounds *rounds)
{
    for (int estimate = 0; estimate < 2; estimate++) {
        pair_neighbours(rounds);
        rounds_run(rounds);
        const double rate = rounds_median(rounds->last, rounds->host_count).bytes_per_second;
        while (rounds->chunk_bytes < LARGEST_CHUNK_BYTES &&
               (double)rounds->chunk_bytes < rate * CHUNK_SECONDS)
            rounds->chunk_bytes *= 2;
        const double seconds = CHUNKS_A_ROUND * (double)rounds->chunk_bytes / rate;
        rounds->seconds = fmin(fmax(seconds, SHORTEST_ROUND_SECONDS), LONGEST_ROUND_SECONDS);
    }
    /* Such short rounds can fit inside a burst that a rate limiter lets through. */
    for (int host = 0; host < rounds->host_count; host++)
        rounds->best[host].bytes_per_second = 0;
}

void rounds_start(MPI_Comm leaders, struct rounds *rounds)
{
    const int count = ranks_count(leaders);
    *rounds = (struct rounds){
        .comm = leaders,
        .self = ranks_own(leaders),
        .host_count = count,
        .chunk_bytes = SMALLEST_CHUNK_BYTES,
        .seconds = SHORTEST_ROUND_SECONDS,
        .buffer = transfer_allocate(LARGEST_CHUNK_BYTES),
        .partners = ranks_allocate(count, sizeof *rounds->partners),
        .last = ranks_allocate(count, sizeof *rounds->last),
        .best = ranks_allocate(count, sizeof *rounds->best),
    };
    clear_partners(rounds);
    calibrate(rounds);
}

void rounds_end(struct rounds *rounds)
{
    free(rounds->buffer);
    free(rounds->partners);
    free(rounds->last);
    free(rounds->best);
}

void rounds_pair(struct rounds *rounds, int host, int other)
{
    rounds->partners[host] = other;
    rounds->partners[other] = host;
}

int rounds_turns(int member_count)
{
    return member_count - 1 + member_count % 2;
}

/* The circle method: on a circle of odd length, positions pair up by their sum. One is left over, and pairs
 * with the last member if there is one. */
void rounds_pair_turn(struct rounds *rounds, const int *members, int member_count, int turn)
{
    const int slots = rounds_turns(member_count);
    for (int slot = 0; slot < slots; slot++) {
        const int opposite = (turn % slots + slots - slot) % slots;
        if (opposite != slot)
            rounds_pair(rounds, members[slot], members[opposite]);
        else if (slots < member_count)
            rounds_pair(rounds, members[slot], members[slots]);
    }
}

void rounds_synchronize(struct rounds *rounds)
{
    ranks_sleep_barrier(rounds->comm);
    PMPI_Barrier(rounds->comm);
    rounds->count++;
}

static double exchange_with_partner(struct rounds *rounds)
{
    const int partner = rounds->partners[rounds->self];
    clear_partners(rounds);
    return partner == ROUNDS_NOBODY ? 0
                                    : transfer_exchange(rounds->comm, partner, rounds->buffer,
                                                        rounds->chunk_bytes, rounds->seconds);
}

static void keep_best(struct health_path *best, const struct health_path *path)
{
    if (path->latency_seconds > 0 &&
        (best->latency_seconds == 0 || path->latency_seconds < best->latency_seconds))
        best->latency_seconds = path->latency_seconds;
    best->bytes_per_second = fmax(best->bytes_per_second, path->bytes_per_second);
}

void rounds_run(struct rounds *rounds)
{
    const int partner = rounds->partners[rounds->self];
    struct health_path own = {0};
    if (partner != ROUNDS_NOBODY)
        own.latency_seconds =
            transfer_ping(rounds->comm, partner, PING_SHARE * rounds->seconds).median_seconds;
    rounds_synchronize(rounds);
    own.bytes_per_second = exchange_with_partner(rounds);
    ranks_sleep_barrier(rounds->comm);
    PMPI_Allgather(&own, sizeof own, MPI_BYTE, rounds->last, sizeof own, MPI_BYTE, rounds->comm);
    for (int host = 0; host < rounds->host_count; host++)
        keep_best(&rounds->best[host], &rounds->last[host]);
}

struct health_path rounds_run_alone(struct rounds *rounds, int host, int other)
{
    rounds_pair(rounds, host, other);
    rounds_run(rounds);
    return rounds->last[host];
}

double rounds_ping_under_load(struct rounds *rounds, int host, int other)
{
    double seconds = 0;
    rounds_synchronize(rounds);
    if (rounds->self == host || rounds->self == other)
        seconds = transfer_ping(rounds->comm, host + other - rounds->self, rounds->seconds).mean_seconds;
    exchange_with_partner(rounds);
    ranks_sleep_barrier(rounds->comm);
    PMPI_Bcast(&seconds, 1, MPI_DOUBLE, host, rounds->comm);
    return seconds;
}

struct health_path rounds_median(const struct health_path *paths, int count)
{
    double *latencies = ranks_allocate(2 * (size_t)count, sizeof *latencies), *rates = latencies + count;
    for (int index = 0; index < count; index++) {
        latencies[index] = paths[index].latency_seconds;
        rates[index] = paths[index].bytes_per_second;
    }
    const struct health_path median = {median_above_zero(latencies, count), median_above_zero(rates, count)};
    free(latencies);
    return median;
}
