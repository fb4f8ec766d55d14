/* A job's shape (nodes x ranks per node), and the communicators for smaller shapes within it. */
#pragma once

#include "fabric/fabric.h"
#include "table/table.h"

#include <mpi.h>

struct job_shape {
    MPI_Comm world;
    int rank, ranks;
    int node, local_index; /* nodes are numbered in order of their lowest rank */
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

/* Creates a communicator of the first `ppn` ranks on each of the first `nodes` nodes, in rank order.
 * Collective over the job; the other ranks get MPI_COMM_NULL. */
MPI_Comm job_shape_select(const struct job_shape *job, struct shape shape);

/* Broadcasts rank 0's string, which may be NULL. Collective. Every rank frees its `*text`. */
void job_shape_share_text(const struct job_shape *job, char **text);

/* Broadcasts the text of a fabric file likewise, and parses it on every rank. `name` is for messages. */
bool job_shape_share_fabric(const struct job_shape *job, char **text, const char *name,
                            struct fabric **fabric, struct error *error);
