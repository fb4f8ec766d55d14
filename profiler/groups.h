/* What the profiler knows of the job and of each communicator. */
#pragma once

#include "profiler/arrivals.h"

#include <pthread.h>

struct watched {
    struct arrivals arrivals; /* first, so that a handle serves as the key */
    bool is_compared;         /* whether `arrivals` is in use */
    enum fallback obstacle;
    int rank, ranks;
    struct shape shape;
    bool is_spread; /* and on one node */
    struct watched *next_freed;
};

/* Guards all of the profiler's state. It is never held during one of the program's calls. */
extern pthread_mutex_t profiler_lock;

/* Collective over `world`, a private copy of MPI_COMM_WORLD. Finds out which ranks share a node. */
void groups_start(MPI_Comm world);

/* Needs the lock. `handle` must be valid. */
struct watched *groups_find(MPI_Comm handle);

/* Takes the place of MPI_Comm_free, or of MPI_Comm_disconnect if `may_wait`. `destroy` is the MPI's own. */
int groups_free(int (*destroy)(MPI_Comm *), MPI_Comm *handle, bool may_wait);

/* Collective. Finishes comparing the arrivals on every communicator. */
void groups_finish(void);
