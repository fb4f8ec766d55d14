/* Owns everything that one communicator's algorithms run on. One thread uses a team at a time, as MPI
 * requires of collectives on one communicator. */
#pragma once

#include "engine/budget.h"
#include "engine/executor.h"
#include "engine/shared_memory.h"

/* Each team takes one of the MPI's communicator ids, of which MPICH has about 2,048. */
enum { TEAM_CAPACITY = 32 };

struct team {
    struct shm *shm; /* this node's ranks, in rank order; NULL without NEED_SHARED_MEMORY */
    struct group group;
    struct executor *executor;
    struct locality *locality;
    size_t memory_cap_bytes, shm_kept_bytes;
    struct scratch input_copy;
};

/* Collective over `communicator`. Returns NULL on all ranks, with the cause, if any of them lacks the
 * resources. The team then has only its placement: follow with team_equip. */
struct team *team_create(MPI_Comm communicator, size_t memory_cap_bytes, struct error *error);

/* Collective, once. Acquires what it can of `needs` and adds that to the group's `meets`. `fabric` may be
 * NULL; it is the same on all ranks and outlives the team. Returns false on all ranks if the team cannot run
 * anything. */
bool team_equip(struct team *team, unsigned needs, const struct fabric *fabric);

/* Frees the team. Not collective; `team` may be NULL. */
void team_destroy(struct team *team);

/* The two halves of team_run. */
int team_run_with_scratch(struct team *team, const struct method *method, const struct call *call);

static inline int team_run_in_shared_memory(struct team *team, const struct method *method,
                                            const struct call *call)
{
    team->shm->truncated = false;
    method->algorithm->run(team->shm, call, &method->parameters);
    return team->shm->truncated ? MPI_ERR_TRUNCATE : MPI_SUCCESS;
}

/* Runs any method but native. Returns an MPI error code. */
static inline int team_run(struct team *team, const struct method *method, const struct call *call)
{
    const struct algorithm *algorithm = method->algorithm;
    if (algorithm->run && (call->input != call->output || algorithm->traits & TRAIT_IN_PLACE))
        return team_run_in_shared_memory(team, method, call);
    return team_run_with_scratch(team, method, call);
}
