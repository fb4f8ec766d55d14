/* A communicator's ranks on the cluster: their placement, and their nodes' hosts in the fabric. Makes no MPI
 * call. */
#pragma once

#include "algos/schedule.h"
#include "fabric/plan/plan.h"

struct topology {
    struct placement *placement;
    struct plan_members members; /* the nodes, as the placement numbers them */
    bool has_topology;           /* the fabric knows where at least two of them are */
    int hosts[];
};

/* `node_of` is as for placement_create, and `hosts` has a host or FABRIC_NONE for each of its nodes. `fabric`
 * outlives the result; if it is NULL, `hosts` may be too. Returns NULL when out of memory. */
struct topology *topology_create(int ranks, const int *node_of, const struct fabric *fabric,
                                 const int *hosts);

/* Frees it; the argument may be NULL. */
void topology_destroy(struct topology *topology);

/* Both return one allocation, for free(), or NULL when out of memory. The first leaves the steps unset. Its
 * sources follow its destinations in memory. */
struct peer_schedule *peer_schedule_allocate(int step_count);
struct peer_schedule *peer_schedule_of(const struct plan *plan, int node);
