/* The ranks of a communicator, and where they are. It is worked out locally, never changes, and is shared by
 * all communicators with the same ranks in the same order. Safe from any thread. */
#pragma once

#include "algos/shm/shm.h"
#include "algos/topology.h"
#include "engine/world.h"

/* What only message-passing algorithms need. */
struct locality {
    struct topology *topology;
    struct peer_schedule *shifts[PLAN_ROUTED]; /* by kind of plan, with NEED_TOPOLOGY */
    /* Full nodes in rank order on one switch. It depends on the shape alone, so floating-point reductions
     * follow it. */
    struct placement *regular;
    bool node_is_regular; /* this rank's node has the same ranks in both placements */
};

struct group {
    struct world *world;
    int rank, ranks;
    struct shape shape;
    unsigned meets; /* the needs that it meets, given a channel: the same on all ranks */
    bool is_whole;  /* it has all the world's ranks, in order */
    bool is_spread; /* on this node; see places_are_spread */
    struct shm_members on_node;
    struct hierarchy_cache hierarchies;
    struct locality *_Atomic locality;
    uint64_t hash;
    unsigned references;
    struct group *next;
    int members[]; /* each rank's rank in the world */
};

/* Returns a reference to the group of those members, among whom is this rank. Returns NULL when out of
 * memory. */
struct group *group_find(struct world *world, const int *members, int ranks);
void group_retain(struct group *group);
void group_release(struct group *group);

/* Frees the groups that the world keeps for later communicators. */
void group_free_idle(struct world *world);

/* Works the locality out at its first use. Returns NULL when out of memory. */
const struct locality *group_locality(struct group *group);
