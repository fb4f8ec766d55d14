/* The ranks of one communicator: where they are, and private communicators over them. */
#pragma once

#include "algos/algorithm.h"
#include "mpi/api.h"

struct group {
    int rank, ranks;
    unsigned meets;        /* the needs that it meets: the same on all ranks */
    MPI_Comm communicator; /* private, with errors returned */
    MPI_Comm node;         /* the part of it on this node; only during set-up */
    struct shape shape;
    int *node_of; /* for each rank; nodes are numbered in order of their lowest rank */
};

/* Not collective. Returns false when out of memory; the group must be released even then. */
bool group_allocate(struct group *group, MPI_Comm parent);

/* Collective over `parent`. Makes the communicators and finds the placement. Returns false on all ranks if
 * the MPI has no communicator to spare. */
bool group_connect(struct group *group, MPI_Comm parent);

/* Frees what the group holds. Not collective. */
void group_release(struct group *group);

/* Collective: whether `succeeded` holds on every rank, of a group or of any communicator. */
bool group_agree(struct group *group, bool succeeded);
bool ranks_all_succeeded(MPI_Comm communicator, bool succeeded);
