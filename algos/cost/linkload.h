/* A cost model for any generator's schedule, to prune with. It is optimistic: it knows how long the chain of
 * dependent messages is and how much each link carries, but not what happens when messages collide. Makes no
 * MPI call.
 */
#pragma once

#include "algos/topology.h"

/* Between two nodes. */
struct link_speed {
    double latency_seconds, bytes_per_second;
};

/* The longer of the critical path and the busiest link's load, for a call of `bytes` rooted at rank 0 (or
 * with blocks of that size). The same on every rank. Returns false if there is no estimate: for an algorithm
 * that is not a generator, a schedule of more than four million steps, over PLAN_MEMBER_LIMIT nodes, or out
 * of memory. */
bool linkload_seconds(const struct method *method, const struct topology *topology, size_t bytes,
                      struct link_speed speed, double *seconds);
