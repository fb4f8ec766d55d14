/* The ranks that have set Tutti up together: those of MPI_COMM_WORLD, or of a communicator that a session
 * made from a group. Every communicator that descends from theirs shares its private communicator and its
 * arena. */
#pragma once

#include "algos/algorithm.h"
#include "algos/shm/arena.h"
#include "engine/network.h"

struct group;

/* The same on all ranks, except the patience. */
struct world_options {
    size_t cap_bytes;
    const struct fabric *fabric; /* may be NULL; outlives the world */
    bool wants_shared_memory;
    bool threaded;        /* on this rank; the world's is true if any rank's is */
    bool follows_cabling; /* floating-point reductions may, and so round differently on other hosts */
    double patience_seconds;
    bool wants_leaders; /* for algorithms with TRAIT_NATIVE_PHASE */
};

/* A tag is a communicator's number, and then a hash of the call's signature. */
enum { WORLD_SIGNATURE_BITS = 6, WORLD_GROUP_BUCKETS = 256, WORLD_IDLE_GROUPS = 8 };

struct world {
    MPI_Comm communicator; /* private, with errors returned */
    MPI_Group mpi_group;
    int rank, ranks, nodes;
    struct world_options options;
    int *node_of;    /* for each rank; nodes are numbered in order of their lowest rank */
    int *hosts;      /* for each node: its host in the fabric, or FABRIC_NONE; NULL without a fabric */
    int *node_ranks; /* the ranks of this node, in order, which is also their order in the arena */
    int node_size;
    struct arena *arena; /* NULL on all ranks or on none */
    bool has_leaders;    /* the same on all ranks */
    MPI_Comm leaders;    /* then, on each node's first rank: a communicator of those */
    unsigned number_bits;
    struct network network;             /* for posts, where there is an arena */
    _Atomic uint64_t *reserved_numbers; /* with threads: a bit for each */

    pthread_mutex_t lock; /* over the groups */
    struct group *groups[WORLD_GROUP_BUCKETS];
    struct group *idle_groups[WORLD_IDLE_GROUPS]; /* kept for a while after their last communicator */
    unsigned next_idle;
};

/* Collective over `communicator`, which is private and becomes the world's. Returns NULL on all ranks, with
 * the communicator freed, if any lacks the resources. */
struct world *world_create(MPI_Comm communicator, const struct world_options *options);

/* Frees the world, once it has no groups. Not collective. */
void world_destroy(struct world *world);

/* Prints the message and ends the job. For faults after which the ranks cannot find together again. */
_Noreturn void world_stop(const struct world *world, const char *message);

/* Drives the messages that have outlived their calls, and returns whether any is left. The world must last
 * until none is. */
bool world_is_sending(struct world *world);
