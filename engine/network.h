/* Carries the messages of posts on the world's private communicator, in the upper half of its tags. */
#pragma once

#include "algos/post/network.h"
#include "mpi/api.h"

struct network {
    struct post_network posts;
    MPI_Comm communicator;
    const int *node_ranks; /* by rank in the arena */
    int first_tag;
};

/* `first_tag` is a power of two, and the MPI has twice that many tags. */
void network_open(struct network *network, MPI_Comm communicator, const int *node_ranks, int first_tag);
