/* Where a job's ranks are, and the smaller shapes that can be cut out of them. */
#pragma once

#include "fabric/fabric.h"
#include "table/table.h"

#include <mpi.h>

struct job_shape {
    MPI_Comm world;
    int rank, ranks;
    int node, local_index; /* nodes are numbered in order of their lowest rank */
    struct shape shape;
    int *ranks_on; /* each node */
};

/* Collective. */
struct job_shape job_shape_create(MPI_Comm world);

/* `ppn` ranks on each of `nodes`, with no job behind it: for planning. */
struct job_shape job_shape_for_planning(struct shape shape);

void job_shape_destroy(struct job_shape *job);

/* The nearest shape that the job holds, which may be a single rank. */
struct shape job_shape_clamp(const struct job_shape *job, struct shape shape);

/* Collective. The first `ppn` ranks of the first `nodes` nodes, in their order; the others get MPI_COMM_NULL.
 */
MPI_Comm job_shape_select(const struct job_shape *job, struct shape shape);

/* Collective. Gives the other ranks a copy of rank 0's text, which may be NULL. The caller frees it. */
void job_shape_share_text(const struct job_shape *job, char **text);

/* The same for the text of a fabric file, which every rank then parses. `name` is for messages. */
bool job_shape_share_fabric(const struct job_shape *job, char **text, const char *name,
                            struct fabric **fabric, struct error *error);
