/* Where a communicator's ranks are, in the form that generators use. Makes no MPI call.
 *
 * Ranks are lined up by leaf switch, then by node, then by rank, and a rank's place in that line is its
 * position. Nodes and switches are numbered along the line, so each holds a run of positions. */
#pragma once

#include "table/table.h"

struct placement {
    int ranks, nodes, switches;
    int least_ppn, most_ppn;
    bool in_rank_order;        /* every rank's position is its rank */
    int *rank_at;              /* for each position */
    int *position_of;          /* for each rank */
    int *node_of;              /* for each rank */
    int *node_start;           /* each node's first position, and then `ranks` */
    int *switch_of;            /* for each node */
    int *switch_start;         /* each switch's first node, and then `nodes` */
    struct placement *leaders; /* the same nodes with one rank each, in order; itself if it is that already */
};

/* `node_of` numbers each rank's node from 0, without gaps. `switch_key` has a number for each of those nodes:
 * nodes with equal keys share a leaf switch, and switches are lined up by key. NULL means one switch.
 * Returns NULL when out of memory. */
struct placement *placement_create(int ranks, const int *node_of, const int *switch_key);

/* Frees it; the argument may be NULL. */
void placement_destroy(struct placement *placement);

static inline int placement_node_size(const struct placement *placement, int node)
{
    return placement->node_start[node + 1] - placement->node_start[node];
}

/* A rank's place among the ranks of its node. */
static inline int placement_local_index(const struct placement *placement, int rank)
{
    return placement->position_of[rank] - placement->node_start[placement->node_of[rank]];
}

/* The rank of `node` with that local index, counting round again on a node that has too few. */
static inline int placement_member(const struct placement *placement, int node, int local_index)
{
    return placement
        ->rank_at[placement->node_start[node] + local_index % placement_node_size(placement, node)];
}
