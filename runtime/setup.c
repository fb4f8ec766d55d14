#include "runtime/setup.h"
#include "runtime/device.h"
#include "runtime/environment.h"

#include <stdlib.h>

/* Set-up costs about as much as a thousand small native calls. A program that keeps making duplicates is
 * likely to drop them soon, so each waits longer than the last. */
enum { FIRST_NATIVE_CALLS = 8, MOST_NATIVE_CALLS = 1024 };

static void settle(struct communicator *state)
{
    state->stage = STAGE_SETTLED;
    state->plain = !state->counting && !state->profiling && !state->device;
}

static void settle_on_native(struct communicator *state, enum fallback fallback)
{
    communicator_release(state, fallback);
    state->profiling = false;
    settle(state);
}

void setup_adopt(struct communicator *state, const struct policy *policy, unsigned earlier_duplicates)
{
    state->policy = policy;
    const bool at_once = environment.any_forced || environment.profile_path;
    if (state->ranks == 1) {
        settle_on_native(state, FALLBACK_ONE_RANK);
    } else if (policy->disagreed || (!policy->text && !at_once)) {
        settle_on_native(state, policy->without_rule);
    } else {
        rules_reset(&state->rules, FALLBACK_WARMING_UP);
        state->stage = STAGE_WARMING_UP;
        state->native_calls_left = at_once ? 0
                                   : earlier_duplicates < MOST_NATIVE_CALLS / FIRST_NATIVE_CALLS
                                       ? FIRST_NATIVE_CALLS * (earlier_duplicates + 1)
                                       : MOST_NATIVE_CALLS;
    }
}

/* Whether this communicator's agreement could stand for MPI_COMM_WORLD's. Without concurrent calls, a
 * synchronising call among all of the world's ranks is ordered with everything that they do on the world. */
static bool speaks_for_world(MPI_Comm handle)
{
    int initialized, finalized, threads, relation;
    mpi.Initialized(&initialized);
    mpi.Finalized(&finalized);
    if (!initialized || finalized)
        return false;
    mpi.Query_thread(&threads);
    mpi.Comm_compare(handle, mpi.COMM_WORLD, &relation);
    return threads != MPI_THREAD_MULTIPLE && relation != MPI_UNEQUAL;
}

static void agree(struct communicator *state)
{
    MPI_Comm handle = state->handle;
    if (state->inter || (state->ranks == 1 && handle != mpi.COMM_WORLD)) {
        settle_on_native(state, state->inter ? FALLBACK_INTERCOMMUNICATOR : FALLBACK_ONE_RANK);
        return;
    }
    bool for_world = speaks_for_world(handle);
    setup_adopt(state, policy_agree(handle, state->rank, &for_world), 0);
    /* Later duplicates of the world then inherit the agreement, and a short-lived one pays for none. */
    struct communicator *world;
    if (for_world && communicator_find(mpi.COMM_WORLD, &world) == MPI_SUCCESS && world->stage == STAGE_NEW)
        setup_adopt(world, state->policy, 0);
}

bool setup_equip(struct communicator *state, struct team *team, unsigned needs, const struct fabric *fabric)
{
    state->team = team;
    state->blocks = calloc(2 * (size_t)team->ranks, sizeof *state->blocks);
    return team_agree(team, state->blocks != NULL) && team_equip(team, needs, fabric);
}

/* Gives the resources back, but keeps each collective's reason for going native. */
static void settle_without_team(struct communicator *state)
{
    enum fallback reasons[COLLECTIVE_COUNT];
    for (enum collective collective = 0; collective < COLLECTIVE_COUNT; collective++)
        reasons[collective] = state->rules.of[collective]->fallback;
    settle_on_native(state, FALLBACK_NO_RULE);
    for (enum collective collective = 0; collective < COLLECTIVE_COUNT; collective++)
        state->rules.of[collective] = rules_native(reasons[collective]);
}

static void acquire(struct communicator *state)
{
    const struct policy *policy = state->policy;
    const struct rule_source source = {&policy->table, environment.forced, policy->without_rule};
    const size_t cap_bytes =
        policy->table.memory_bytes ? policy->table.memory_bytes : TABLE_DEFAULT_MEMORY_BYTES;
    struct error error;
    struct team *team = team_create(state->handle, cap_bytes, &error);
    unsigned needs = 0;
    const bool useful = team && rules_find_needs(&source, team, &needs);
    if (!team || !setup_equip(state, team, needs, policy->fabric) ||
        !team_agree(team,
                    rules_build(&state->rules, &source, team) && device_prepare(state, &policy->table))) {
        settle_on_native(state, FALLBACK_NO_RESOURCES);
        return;
    }
    state->profiling = environment.profile_path && state->rank == 0;
    if (!useful && !state->device && !environment.profile_path && !environment.any_forced)
        settle_without_team(state);
    else
        settle(state);
}

void setup_advance(struct communicator *state)
{
    if (state->stage == STAGE_NEW)
        agree(state);
    if (state->stage == STAGE_WARMING_UP && state->native_calls_left == 0)
        acquire(state);
}
