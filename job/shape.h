/* A job's shape (nodes x ranks per node), and the communicators for smaller shapes within it. */
#pragma once

#include "fabric/fabric.h"
#include "table/table.h"

#include <mpi.h>

struct job_shape {
    MPI_Comm world;
    int rank, ranks;
    int node;                       /* nodes are numbered in order of their lowest rank */
    int packed_index, spread_index; /* this rank's turn on its node, in the two orders of places_order */
    int most_spread_ppn;            /* up to this many of the first node's ranks can be spread */
    struct shape shape;
    int *ranks_on; /* the number of ranks per node */
};

/* Finds which node each rank of `world` is on. Collective. */
struct job_shape job_shape_create(MPI_Comm world);

/* Describes a job of this shape without any MPI job, for dry runs. */
struct job_shape job_shape_for_planning(struct shape shape);

void job_shape_destroy(struct job_shape *job);

/* The nearest shape that fits in the job. It may be a single rank. */
struct shape job_shape_clamp(const struct job_shape *job, struct shape shape);

/* Whether the job has ranks of that shape that are spread. */
static inline bool job_shape_can_spread(const struct job_shape *job, struct shape shape)
{
    return shape.nodes == 1 && shape.ppn <= job->most_spread_ppn;
}

/* Creates a communicator of `ppn` ranks on each of the first `nodes` nodes, in rank order. They include rank
 * 0, and share as few caches as they can, or if `spreads` as many. Collective over the job; the other ranks
 * get MPI_COMM_NULL. */
MPI_Comm job_shape_select(const struct job_shape *job, struct shape shape, bool spreads);

/* Broadcasts rank 0's string, which may be NULL. Collective. Every rank frees its `*text`. */
void job_shape_share_text(const struct job_shape *job, char **text);

/* Broadcasts the text of a fabric file likewise, and parses it on every rank. `name` is for messages. */
bool job_shape_share_fabric(const struct job_shape *job, char **text, const char *name,
                            struct fabric **fabric, struct error *error);
