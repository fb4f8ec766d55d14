#include "runtime/dispatch.h"
#include "base/clock.h"
#include "runtime/device_bypass.h"
#include "runtime/environment.h"
#include "runtime/lifecycle.h"
#include "runtime/serve.h"

static int serve_any_memory(struct communicator *state, const struct arguments *arguments)
{
    return state->device || gpu_may_be_loaded() ? device_serve(state, arguments)
                                                : serve_host(state, arguments);
}

static int serve_and_profile(struct communicator *state, const struct arguments *arguments)
{
    const double start_seconds = clock_seconds();
    const int status = serve_any_memory(state, arguments);
    const uint64_t nanoseconds = (uint64_t)((clock_seconds() - start_seconds) * 1e9);
    size_t bytes = 0;
    if (status == MPI_SUCCESS &&
        (!collective_traits[arguments->collective].sized || call_measure(state, arguments, &bytes)))
        statistics_profile(arguments->collective, state->team.group->shape, bytes, nanoseconds);
    return status;
}

/* Without state, only statistics and GPU buffers need anything done. */
static inline bool is_unobserved(void)
{
    return !environment.statistics && !gpu_may_be_loaded();
}

static int serve_without_state(const struct arguments *arguments)
{
    if (arguments->communicator == mpi.COMM_NULL || is_unobserved())
        return arguments_call_native(arguments);
    struct rules rules;
    struct communicator stand_in = {.rules = &rules};
    communicator_describe(&stand_in, arguments->communicator);
    lifecycle_start();
    if (!stand_in.counting && gpu_presence_driver && device_bypass_buffers(&stand_in, arguments))
        return arguments_call_native(arguments);
    rules_make_native(&rules, stand_in.counting ? lifecycle_explain(&stand_in, arguments->communicator)
                                                : FALLBACK_NONE);
    return serve_any_memory(&stand_in, arguments);
}

/* It communicates with nobody, so it does not matter if the first call is one that other ranks skip. */
static void start(struct communicator *state)
{
    const struct group *group = state->team.group;
    const unsigned meets = team_start(&state->team);
    if (meets != group->meets)
        state->rules = context_rules(state->context, group, meets);
    if (!state->rules ||
        (state->rules->any_on_device && !device_prepare(state, &state->context->policy->table)))
        world_stop(group->world, "a rank is out of memory for a communicator's rules");
    communicator_watch(state);
    state->started = true;
    state->plain = !state->counting && !state->profiling && !state->device;
}

static int dispatch_carefully(struct communicator *state, const struct arguments *arguments)
{
    if (!state && !(state = communicator_find(arguments->communicator)))
        return serve_without_state(arguments);
    datatype_begin_call(&state->datatypes);
    if (!state->started)
        start(state);
    return state->profiling ? serve_and_profile(state, arguments) : serve_any_memory(state, arguments);
}

ALWAYS_INLINE int dispatch(struct arguments arguments)
{
    arguments_complete(&arguments);
    struct communicator *state = communicator_find_quickly(arguments.communicator);
    if (__builtin_expect(state != NULL, 1)) {
        datatype_begin_call(&state->datatypes);
        if (__builtin_expect(device_bypass(state, &arguments), 1))
            return serve(state, &arguments, false);
    }
    if (!communicator_any_made && is_unobserved())
        return arguments_call_native(&arguments);
    return dispatch_carefully(state, SERVE_COPY(&arguments));
}

#define AS_FIELD(kind, name, field) .field = (__typeof__((struct arguments){0}.field))name,
#define ARGUMENTS(upper, groups, is_large)                                                                   \
    {                                                                                                        \
        .collective = COLLECTIVE_##upper, .large = is_large,                                                 \
        SIGNATURE(AS_FIELD, groups).communicator = communicator                                              \
    }

#define X(upper, lower, Name, sizing, groups, ...)                                                           \
    int dispatch_##Name(SIGNATURE(AS_PARAMETER, groups) MPI_Comm communicator)                               \
    {                                                                                                        \
        return dispatch((struct arguments)ARGUMENTS(upper, groups, false));                                  \
    }
COLLECTIVES(X)
#undef X

static bool fits_plain_call(const struct arguments *a)
{
    const struct collective_traits *traits = &collective_traits[a->collective];
    return traits->input != BUFFER_VARYING && traits->output != BUFFER_VARYING &&
           a->send.count == (int)a->send.count && a->receive.count == (int)a->receive.count;
}

/* Most large-count calls have small counts, and share the plain call's quick path. */
#define LARGE_ENTRY_POINT(upper, Name, groups)                                                               \
    int dispatch_##Name##_c(SIGNATURE(AS_LARGE_PARAMETER, groups) MPI_Comm communicator)                     \
    {                                                                                                        \
        struct arguments given = ARGUMENTS(upper, groups, true), *a = &given;                                \
        if (fits_plain_call(a))                                                                              \
            return dispatch_##Name(SIGNATURE(AS_ARGUMENT, groups) communicator);                             \
        arguments_complete(a);                                                                               \
        return dispatch_carefully(NULL, a);                                                                  \
    }
#define X(upper, lower, Name, sizing, groups, ...) IF_HAS_DATA(sizing, LARGE_ENTRY_POINT(upper, Name, groups))
COLLECTIVES(X)
