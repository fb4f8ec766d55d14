/* What one communicator's algorithms run on. It takes no communicator id, and is made without communication.
 * One thread uses a team at a time, as MPI requires of collectives on one communicator. */
#pragma once

#include "algos/rules.h"
#include "engine/routes.h"

struct team {
    struct shm *shm; /* this node's channel; NULL if there is none */
    struct group *group;
    uint64_t id;           /* the same on all ranks, and unlike that of any other communicator of theirs */
    MPI_Comm communicator; /* the program's own */
    uint64_t message_calls;
    int number; /* with threads: see team_reserve_tags; -1 until then */
    struct routes routes;
    const struct rules *const *rules;                       /* the owner's, for node phases */
    void (*count_phase)(const struct algorithm *algorithm); /* or NULL */
};

/* Takes over the reference to `group`. All its ranks pass the same `id` and `wants_channel`. It never waits.
 * Returns false when out of memory. */
bool team_open(struct team *team, struct group *group, uint64_t id, MPI_Comm communicator,
               bool wants_channel);

/* Comes before the first call. Returns the needs that the team meets, which are the same on all ranks. */
unsigned team_start(struct team *team);

/* For a team whose other ranks may have failed to open theirs, in a world that is about to go. */
void team_abandon_channel(struct team *team);

/* Frees what the team holds. Every rank does so, but does not wait for the others. */
void team_close(struct team *team);

/* Collective, on the program's communicator. Calls on several communicators can be in flight at once only
 * with threads. Each must then have tags of its own, and this agrees on them. It happens by itself at the
 * first message, but belongs in the constructor where that is allowed. */
void team_reserve_tags(struct team *team);

/* Returns the tag for the messages of the next call. All ranks must ask equally often. */
int team_next_tag(struct team *team, struct signature signature);

/* Ends the job when out of memory. */
const struct locality *team_locality(struct team *team);

/* Collective. Plans the routes now, unless there is no topology or it has been done. */
void team_plan_routes(struct team *team);

/* Collective, once per call: returns the peer schedule that the algorithm follows, if any. Before routes are
 * planned, on too many nodes, or if planning fails, the leaf-padded shift stands in. */
const struct peer_schedule *team_peer_schedule(struct team *team, const struct algorithm *algorithm,
                                               size_t bytes);

/* Besides MPI's error codes: the leader's size differs, and the call has not begun. Repeat it with
 * shm->followed_bytes. */
enum { TEAM_FOLLOW = -1 };

/* For a sized call on one node that goes to the MPI, while other sizes do not. Returns MPI_SUCCESS or
 * TEAM_FOLLOW. */
int team_announce(struct team *team, struct signature signature);

/* The slow half of team_run. */
int team_run_carefully(struct team *team, const struct method *method, const struct call *call,
                       struct signature signature);

static inline int team_outcome(const struct shm *shm)
{
    return __builtin_expect(shm->outcome == SHM_DONE, 1) ? MPI_SUCCESS
           : shm->outcome == SHM_FOLLOW                  ? TEAM_FOLLOW
                                                         : MPI_ERR_TRUNCATE;
}

/* Runs any method but native. Returns an MPI error code, or TEAM_FOLLOW. */
static inline int team_run(struct team *team, const struct method *method, const struct call *call,
                           struct signature signature)
{
    const struct algorithm *algorithm = method->algorithm;
    struct shm *shm = team->shm;
    if (!algorithm->run || shm->threaded || call->views ||
        (call->input == call->output && !(algorithm->traits & TRAIT_IN_PLACE)))
        return team_run_carefully(team, method, call, signature);
    shm_begin(shm, signature);
    algorithm->run(shm, call, &method->parameters);
    return team_outcome(shm);
}
