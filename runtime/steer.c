#include "runtime/steer.h"
#include "runtime/device.h"
#include "runtime/environment.h"
#include "runtime/lifecycle.h"

#include <stdlib.h>
#include <string.h>

static const struct policy no_rules = {.without_rule = FALLBACK_NO_RULE, .is_steered = true};

struct team *steer_open(MPI_Comm communicator, size_t memory_cap_bytes, const struct fabric *fabric,
                        bool has_gpu, struct error *error)
{
    if (!mpi_api_bind(error))
        return NULL;
    environment_read_for_tuning();
    lifecycle_start();
    const struct world_options options = {memory_cap_bytes, fabric, true,
                                          .follows_cabling = environment.follows_cabling,
                                          .wants_leaders = true};
    struct context *context = context_create_with(communicator, &no_rules, &options, has_gpu);
    struct communicator *state = context ? lifecycle_adopt_root(communicator, context) : NULL;
    if (context)
        context_release(context);
    if (!state) {
        error_format(error, "a rank is out of memory, or the MPI has no communicator to spare");
        return NULL;
    }
    state->started = true;
    state->team.group->meets = team_start(&state->team);
    if (!steer_to_table(communicator, &no_rules.table))
        world_stop(state->context->world, "a rank is out of memory for a communicator's rules");
    return &state->team;
}

void steer_to_method(MPI_Comm communicator, const struct method *method)
{
    rules_replace(communicator_find(communicator)->own_rules, method);
}

bool steer_to_table(MPI_Comm communicator, const struct table *table)
{
    struct communicator *state = communicator_find(communicator);
    const struct group *group = state->team.group;
    struct rules *rules = rules_create(&(struct situation){
        table, .without_rule = FALLBACK_NO_RULE, .shape = group->shape, .meets = group->meets,
        .is_spread = group->is_spread, .gpus = state->context->gpus});
    if (!rules)
        return false;
    free(state->own_rules);
    state->rules = state->own_rules = rules;
    memset(state->size_classes, 0, sizeof state->size_classes);
    return device_prepare(state);
}
