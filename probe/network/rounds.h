/* Rounds of timed transfers between hosts, with one rank per host. In a round, disjoint pairs transfer at the
 * same time while the other hosts sleep. Every host receives every result, so all take the same decisions.
 * Every host must make the same calls on its struct rounds. */
#pragma once

#include "inventory/health.h"

#include <mpi.h>
#include <stddef.h>

enum { ROUNDS_NOBODY = -1 };

struct rounds {
    MPI_Comm comm;
    int self, host_count;
    int count; /* rounds run so far */
    size_t chunk_bytes;
    double seconds; /* per round */
    char *buffer;
    int *partners;            /* for the next round; running it clears them */
    struct health_path *last; /* per host, in the last round; zero if it was in no pair */
    struct health_path *best; /* per host, over all rounds */
};

/* Needs at least two hosts. Adapts the chunk size and the length of a round to the network's speed. */
void rounds_start(MPI_Comm leaders, struct rounds *rounds);
void rounds_end(struct rounds *rounds);

/* Adds a pair to the next round. */
void rounds_pair(struct rounds *rounds, int host, int other);

/* Adds the pairs for one turn of a round-robin schedule, in which every two members meet once in rounds_turns
 * turns. */
void rounds_pair_turn(struct rounds *rounds, const int *members, int member_count, int turn);
int rounds_turns(int member_count);

/* Runs a round. Each pair measures its latency on an idle network, and then its bandwidth while all pairs
 * transfer. */
void rounds_run(struct rounds *rounds);

/* Runs a round with only this pair, and returns its result. */
struct health_path rounds_run_alone(struct rounds *rounds, int host, int other);

/* Returns the mean latency between two unpaired hosts while the pairs load the network. */
double rounds_ping_under_load(struct rounds *rounds, int host, int other);

/* A barrier in which hosts sleep, and which they leave at the same moment. Counts as a round. */
void rounds_synchronize(struct rounds *rounds);

/* The median latency and bandwidth over the paths that were measured. */
struct health_path rounds_median(const struct health_path *paths, int count);
