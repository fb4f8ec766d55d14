/* A team's place in the cluster: its layout, the exchange plans for its hosts, and its node phases. */
#pragma once

#include "algos/topology.h"
#include "engine/team.h"

/* Collective. `fabric` may be NULL; it is the same on all ranks and outlives the result. Adds NEED_TOPOLOGY
 * to team->meets where that holds. Returns NULL on all ranks if any is out of memory. */
struct locality *locality_create(struct team *team, const struct fabric *fabric);

/* Local. Accepts NULL. */
void locality_destroy(struct locality *locality);

const struct topology *locality_topology(const struct locality *locality);

/* Collective, once for each call of an algorithm with NEED_TOPOLOGY: the itinerary to follow, if it has one.
 * Routes are planned once enough data has passed to repay that. Until then, above PLAN_MEMBER_LIMIT nodes, or
 * if planning fails on any rank, the leaf-padded shift stands in. */
const struct peer_schedule *locality_peer_schedule(struct team *team, const struct algorithm *algorithm,
                                                   size_t bytes);

/* Collective. Plans the routes now, unless there is no topology or it has been done. */
void locality_plan_routes(struct team *team);

/* Runs a collective of schedule_node_phase among this node's ranks, of which there are at least two. The
 * call's root is a local index. Returns an MPI error code. */
int locality_run_on_node(struct team *team, enum collective collective, const struct call *call);
