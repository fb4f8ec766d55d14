/* Measures the network between a job's hosts. */
#pragma once

#include "inventory/cluster.h"
#include "probe/network/rounds.h"

/* The job's hosts, sorted by leaf. Those on no known leaf come last. */
struct leaf_order {
    int leaf_count;
    int *hosts;
    int *starts; /* leaf i is hosts[starts[i]] up to hosts[starts[i + 1]] */
};

/* Measures the network into `cluster->health`, and tries to infer the fabric if there is none. Collective
 * over `leaders`, which has one rank on each of at least two hosts. On rank 0 the cluster's hosts must
 * already be matched to its fabric; on the other ranks it is empty. */
void network_measure(MPI_Comm leaders, struct cluster *cluster);

/* The steps of network_measure. The first three are collective. */

/* Measures each host that has not yet reached full speed against one that has, on an otherwise idle
 * network. */
void network_recheck(struct rounds *rounds, const int *hosts, int count);

/* Measures every pair of hosts and sets the cluster's fabric, or adds a note on why none could be
 * inferred. */
void network_infer(struct rounds *rounds, struct cluster *cluster);

/* Measures bisection bandwidth, many-to-one traffic, and the scaling of barrier and broadcast. */
void network_stress(struct rounds *rounds, const struct leaf_order *order, struct health *health);

/* Whether a host's best rate is far below `usual_bytes_per_second`. */
bool network_is_slow(const struct rounds *rounds, int host, double usual_bytes_per_second);
