/* A group's place in the cluster: its topology, the exchange plans for its hosts, and its node phases. */
#pragma once

#include "algos/shm/shm.h"
#include "algos/topology.h"
#include "engine/group.h"

/* Collective. `shm` and `fabric` may be NULL; all arguments outlive the result. Adds NEED_TOPOLOGY to
 * group->meets where that holds. Returns NULL on all ranks if any is out of memory. */
struct locality *locality_create(struct group *group, struct shm *shm, const struct fabric *fabric);

/* Frees it. Not collective; `locality` may be NULL. */
void locality_destroy(struct locality *locality);

const struct group *locality_group(const struct locality *locality);
const struct topology *locality_topology(const struct locality *locality);

/* Collective, once per call of an algorithm with NEED_TOPOLOGY. Returns the peer schedule to follow, if the
 * algorithm has a plan. Routes are planned once enough data has passed to repay that. Until then, above
 * PLAN_MEMBER_LIMIT nodes, or if planning fails on any rank, the leaf-padded shift stands in. */
const struct peer_schedule *locality_peer_schedule(struct locality *locality,
                                                   const struct algorithm *algorithm, size_t bytes);

/* Collective. Plans the routes now, unless there is no topology or it has been done. */
void locality_plan_routes(struct locality *locality);

/* Runs a collective of schedule_node_phase among this node's ranks, of which there are at least two. The
 * call's root is a local index. */
void locality_run_on_node(struct locality *locality, enum collective collective, const struct call *call);
