#include "runtime/setup.h"
#include "runtime/device.h"
#include "runtime/environment.h"
#include "runtime/lifecycle.h"

#include <stdlib.h>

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

static bool starts_at_once(void)
{
    return environment.any_forced || environment.profile_path;
}

static bool has_world(void)
{
    int initialized, finalized;
    mpi.Initialized(&initialized);
    mpi.Finalized(&finalized);
    return initialized && !finalized;
}

/* Spawned and connected processes need not be preloaded. If one rank sees such a process, all do. */
static bool spans_jobs(MPI_Comm handle)
{
    if (handle == mpi.COMM_WORLD || !has_world())
        return false;
    MPI_Group members, world, outsiders;
    int outsider_count;
    mpi.Comm_group(handle, &members);
    mpi.Comm_group(mpi.COMM_WORLD, &world);
    mpi.Group_difference(members, world, &outsiders);
    mpi.Group_size(outsiders, &outsider_count);
    if (outsider_count)
        mpi.Group_free(&outsiders);
    mpi.Group_free(&world);
    mpi.Group_free(&members);
    return outsider_count > 0;
}

/* Whether this communicator's agreement could stand for MPI_COMM_WORLD's. Without concurrent calls, a
 * synchronising call among all of the world's ranks is ordered with all that they do on the world. */
static bool speaks_for_world(const struct communicator *state)
{
    if (!has_world() || lifecycle_has_seen_idup() || communicator_is_gone(mpi.COMM_WORLD))
        return false;
    int threads, world_ranks;
    mpi.Query_thread(&threads);
    mpi.Comm_size(mpi.COMM_WORLD, &world_ranks);
    return threads != MPI_THREAD_MULTIPLE && state->ranks == world_ranks;
}

static void agree(struct communicator *state)
{
    bool for_world = speaks_for_world(state);
    state->policy = policy_agree(state->handle, state->rank, &for_world);
    /* Later duplicates of the world then inherit the agreement, and a short-lived one pays for none. */
    struct communicator *world;
    if (for_world && communicator_find(mpi.COMM_WORLD, &world) == MPI_SUCCESS && !world->policy)
        world->policy = state->policy;
}

static void begin(struct communicator *state)
{
    if (state->inter || (!state->policy && spans_jobs(state->handle))) {
        settle_on_native(state, FALLBACK_INTERCOMMUNICATOR);
        return;
    }
    if (!state->policy && (state->ranks > 1 || state->handle == mpi.COMM_WORLD))
        agree(state);
    if (state->ranks <= 1) {
        settle_on_native(state, FALLBACK_ONE_RANK);
    } else if (state->policy->disagreed || (!state->policy->text && !starts_at_once())) {
        settle_on_native(state, state->policy->without_rule);
    } else {
        rules_reset(&state->rules, FALLBACK_WARMING_UP);
        state->stage = STAGE_WARMING_UP;
        state->native_calls_left = starts_at_once() ? 0 : FIRST_NATIVE_CALLS;
    }
}

/* Collective. Set-up costs about as much as a thousand small native calls, and a process that has freed many
 * communicators is likely to free this one soon too. It must also wait for any MPI_Comm_idup. */
static void vote_to_postpone(struct communicator *state)
{
    const unsigned long freed = starts_at_once() || state->postponements ? 0 : communicator_count_freed();
    const unsigned long wish =
        FIRST_NATIVE_CALLS *
        (freed + (lifecycle_idup_may_be_pending(state->handle) ? state->postponements + 1 : 0));
    const int own = wish < MOST_NATIVE_CALLS ? (int)wish : MOST_NATIVE_CALLS;
    int calls = 0;
    mpi.Allreduce(&own, &calls, 1, mpi.INT, mpi.MAX, state->handle);
    lifecycle_note_parent(state->handle);
    state->native_calls_left = (unsigned)calls;
    state->postponements++;
}

bool setup_equip(struct communicator *state, struct team *team, unsigned needs, const struct fabric *fabric)
{
    state->team = team;
    state->blocks = calloc(2 * (size_t)team->group.ranks, sizeof *state->blocks);
    return group_agree(&team->group, state->blocks != NULL) && team_equip(team, needs, fabric);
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
    const size_t cap_bytes =
        policy->table.memory_bytes ? policy->table.memory_bytes : TABLE_DEFAULT_MEMORY_BYTES;
    struct error error;
    struct team *team = team_create(state->handle, cap_bytes, &error);
    if (!team) {
        settle_on_native(state, FALLBACK_NO_RESOURCES);
        return;
    }
    struct situation situation = {&policy->table, environment.forced, policy->without_rule, team->group.shape,
                                  team->group.meets};
    unsigned needs;
    const bool useful = rules_find_needs(&situation, &needs);
    const bool equipped = setup_equip(state, team, needs, policy->fabric);
    situation.meets = team->group.meets;
    if (!equipped || !group_agree(&team->group, rules_build(&state->rules, &situation) &&
                                                    device_prepare(state, &policy->table))) {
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
        begin(state);
    if (state->stage != STAGE_WARMING_UP || state->native_calls_left > 0)
        return;
    vote_to_postpone(state);
    if (state->native_calls_left == 0)
        acquire(state);
}
