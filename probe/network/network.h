/* What timing shows of the network between a job's hosts. */
#pragma once

#include "inventory/cluster.h"
#include "probe/network/rounds.h"

/* The job's hosts, leaf by leaf, with those on no known leaf last. */
struct leaf_order {
    int leaf_count;
    int *hosts;
    int *starts; /* leaf i is hosts[starts[i]] up to hosts[starts[i + 1]] */
};

/* Collective over the first ranks of two or more hosts. `cluster` is rank 0's, with its hosts matched to its
 * fabric, and empty on the others. Adds the network's health to it and, if it has no fabric, any that timing
 * can infer. */
void network_measure(MPI_Comm leaders, struct cluster *cluster);

/* The steps of that, all collective and with the same `cluster`. */

/* Times each host that has not yet shown full speed against one that has, on an otherwise idle network. */
void network_recheck(struct rounds *rounds, const int *hosts, int count);

/* Times every pair. Sets the cluster's fabric, or adds a note that says why not. */
void network_infer(struct rounds *rounds, struct cluster *cluster);

/* Bisection, hot spot and scaling. */
void network_stress(struct rounds *rounds, const struct leaf_order *order, struct health *health);

/* Whether a host's best rate is far below `usual_bytes_per_second`. */
bool network_is_slow(const struct rounds *rounds, int host, double usual_bytes_per_second);
