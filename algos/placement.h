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
    int *node_start;           /* each node's first position, and then `ranks` */
    int *switch_of;            /* for each node */
    int *switch_start;         /* each switch's first node, and then `nodes` */
    struct placement *leaders; /* the same nodes with one rank each, in order; itself if it is that already */
    /* NULL, or the same ranks where they really are, for the parts of a reduction that only move data. See
     * placement_create_in_rank_order. */
    const struct placement *cabled;

    /* Read the rest through the functions below. Launchers usually fill one node after the other with runs of
     * `most_ppn` ranks, which takes no memory per rank. */
    int *node_of_run, *run_of_node;
    int *rank_at, *position_of, *node_of; /* NULL if the ranks are in such runs */
};

/* `node_of` numbers each rank's node from 0, without gaps. `switch_key` has a number for each of those nodes:
 * nodes with equal keys share a leaf switch, and switches are lined up by key. NULL means one switch.
 * Returns NULL when out of memory. */
struct placement *placement_create(int ranks, const int *node_of, const int *switch_key);

/* Nodes on one switch, filled in rank order. Returns NULL when out of memory. */
struct placement *placement_create_regular(int ranks, int ppn);

/* The regular placement of the same shape as `real`, which must outlive it. A reduction that follows it
 * rounds alike on any hosts. Returns NULL when out of memory. */
struct placement *placement_create_in_rank_order(const struct placement *real);

/* Frees it; the argument may be NULL. */
void placement_destroy(struct placement *placement);

/* Whether rank / most_ppn tells which ranks share a node. */
static inline bool placement_is_in_runs(const struct placement *placement)
{
    return !placement->rank_at;
}

static inline int placement_node_of(const struct placement *placement, int rank)
{
    return placement->rank_at ? placement->node_of[rank] : placement->node_of_run[rank / placement->most_ppn];
}

static inline int placement_position_of(const struct placement *placement, int rank)
{
    const int ppn = placement->most_ppn;
    return placement->rank_at ? placement->position_of[rank]
                              : placement->node_of_run[rank / ppn] * ppn + rank % ppn;
}

static inline int placement_rank_at(const struct placement *placement, int position)
{
    const int ppn = placement->most_ppn;
    return placement->rank_at ? placement->rank_at[position]
                              : placement->run_of_node[position / ppn] * ppn + position % ppn;
}

static inline int placement_node_size(const struct placement *placement, int node)
{
    return placement->node_start[node + 1] - placement->node_start[node];
}

/* A rank's place among the ranks of its node. */
static inline int placement_local_index(const struct placement *placement, int rank)
{
    return placement_position_of(placement, rank) - placement->node_start[placement_node_of(placement, rank)];
}

/* The rank of `node` with that local index, counting round again on a node that has too few. */
static inline int placement_member(const struct placement *placement, int node, int local_index)
{
    return placement_rank_at(placement, placement->node_start[node] +
                                            local_index % placement_node_size(placement, node));
}
