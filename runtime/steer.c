#include "runtime/steer.h"
#include "runtime/device.h"
#include "runtime/dispatch.h"
#include "runtime/setup.h"

static const struct table no_rules;

struct team *steer_open(MPI_Comm communicator, size_t memory_cap_bytes, const struct fabric *fabric,
                        struct error *error)
{
    if (!mpi_api_bind(error))
        return NULL;
    dispatch_start();
    struct communicator *state;
    if (communicator_find(communicator, &state) != MPI_SUCCESS) {
        error_format(error, "cannot attach to the communicator");
        return NULL;
    }
    struct team *team = team_create(communicator, memory_cap_bytes, error);
    if (!team)
        return NULL;
    if (!setup_equip(state, team, ~0U, fabric) ||
        !group_agree(&team->group, steer_to_table(communicator, &no_rules))) {
        error_format(error, "a rank is out of memory");
        communicator_release(state, FALLBACK_NO_RESOURCES);
        return NULL;
    }
    state->stage = STAGE_SETTLED;
    state->plain = true;
    return team;
}

void steer_to_method(MPI_Comm communicator, const struct method *method)
{
    struct communicator *state;
    if (communicator_find(communicator, &state) == MPI_SUCCESS)
        rules_replace(&state->rules, method);
}

bool steer_to_table(MPI_Comm communicator, const struct table *table)
{
    struct communicator *state;
    if (communicator_find(communicator, &state) != MPI_SUCCESS ||
        !rules_build(&state->rules,
                     &(struct situation){table, NULL, FALLBACK_NO_RULE, state->team->group.shape,
                                         state->team->group.meets}) ||
        !device_prepare(state, table))
        return false;
    state->plain = !state->device;
    return true;
}
