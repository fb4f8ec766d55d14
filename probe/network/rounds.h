/* Rounds of timed transfers between hosts, with one rank on each. In a round, disjoint pairs of hosts work at
 * the same time while the rest sleep. Every host learns every result, so all decide alike what comes next.
 * All functions that take a struct rounds are collective. */
#pragma once

#include "inventory/health.h"

#include <mpi.h>
#include <stddef.h>

enum { ROUNDS_NOBODY = -1 };

struct rounds {
    MPI_Comm comm;
    int self, host_count;
    int count; /* so far */
    size_t chunk_bytes;
    double seconds; /* of each */
    char *buffer;
    int *partners;            /* for the next round; running it clears them */
    struct health_path *last; /* each host's result in the last round; zero if it sat out */
    struct health_path *best; /* and in any round */
};

/* Needs two hosts or more. Fits the chunk size and the rounds' length to the network's speed. */
void rounds_start(MPI_Comm leaders, struct rounds *rounds);
void rounds_end(struct rounds *rounds);

/* Adds a pair to the next round. */
void rounds_pair(struct rounds *rounds, int host, int other);

/* Adds the pairs of one turn of a round-robin tournament, in which everyone meets once in rounds_turns. */
void rounds_pair_turn(struct rounds *rounds, const int *members, int member_count, int turn);
int rounds_turns(int member_count);

/* Each pair measures its latency on a quiet network, and then its bandwidth beside all the others. */
void rounds_run(struct rounds *rounds);

/* A round for one pair alone. */
struct health_path rounds_run_alone(struct rounds *rounds, int host, int other);

/* The mean latency between two hosts that are in no pair, while the pairs load the network. */
double rounds_ping_under_load(struct rounds *rounds, int host, int other);

/* Waits asleep, and then leaves at the same moment as the other hosts. Counts a round. */
void rounds_synchronize(struct rounds *rounds);

/* The median over the hosts of each figure that was measured. */
struct health_path rounds_median(const struct health_path *paths, int count);
