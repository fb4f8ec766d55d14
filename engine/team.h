/* What algorithms know about a communicator, and the resources that they run on. A team is used by one thread
 * at a time, as MPI requires of collectives on one communicator. */
#pragma once

#include "algos/algorithm.h"
#include "engine/budget.h"
#include "mpi/api.h"

struct executor;
struct fabric;
struct locality;
struct shm;

/* Each team takes one of the MPI's communicator ids, of which MPICH has about 2,048. */
enum { TEAM_CAPACITY = 32 };

struct team {
    int rank, ranks;
    struct shm *shm;       /* this node's ranks, in rank order; NULL without NEED_SHARED_MEMORY */
    unsigned meets;        /* the needs that it meets: the same on all ranks */
    MPI_Comm communicator; /* private, with errors returned */
    MPI_Comm node;         /* the part of it on this node; only during set-up */
    struct shape shape;
    int *node_of;              /* for each rank; nodes are numbered in order of their lowest rank */
    struct executor *executor; /* see executor.h */
    struct locality *locality; /* see locality.h */
    size_t memory_cap_bytes, shm_kept_bytes;
    struct scratch scratch, input_copy;
};

/* Collective over `communicator`. Returns NULL on all ranks, with the cause, if any of them lacks the
 * resources. The team then has only its placement: follow with team_equip. */
struct team *team_create(MPI_Comm communicator, size_t memory_cap_bytes, struct error *error);

/* Collective, once. Acquires what it can of `needs` and adds that to `meets`. `fabric` may be NULL; it is
 * the same on all ranks and outlives the team. False on all ranks if the team cannot run anything. */
bool team_equip(struct team *team, unsigned needs, const struct fabric *fabric);

/* Local. Accepts NULL. */
void team_destroy(struct team *team);

/* Collective: whether `succeeded` holds on every rank, of a team or of a communicator that has none yet. */
bool team_agree(struct team *team, bool succeeded);
bool team_ranks_agree(MPI_Comm communicator, bool succeeded);

/* At least `bytes`, aligned to a cache line and valid until the next request. NULL when out of memory. */
char *team_scratch(struct team *team, size_t bytes);

/* Runs any method but native, and settles the scratch afterwards. Returns an MPI error code. */
int team_run_with_scratch(struct team *team, const struct method *method, const struct call *call);

/* The same, with a short cut for the algorithms that take no scratch, whose calls last only nanoseconds. */
static inline int team_run(struct team *team, const struct method *method, const struct call *call)
{
    const struct algorithm *algorithm = method->algorithm;
    if (algorithm->run && !algorithm->scratch_bytes &&
        (call->input != call->output || algorithm->traits & TRAIT_IN_PLACE))
        return algorithm->run(team, call, &method->parameters);
    return team_run_with_scratch(team, method, call);
}
