#include "runtime/dispatch.h"
#include "base/clock.h"
#include "runtime/device_bypass.h"
#include "runtime/environment.h"
#include "runtime/lifecycle.h"
#include "runtime/serve.h"
#include "runtime/serve_sides.h"

static int serve_any_memory(struct communicator *state, const struct arguments *arguments)
{
    if (gpu_module || state->votes)
        return device_serve(state, arguments);
    return serve_sides_takes(arguments) ? serve_sides(state, arguments) : serve_host(state, arguments);
}

static int serve_and_profile(struct communicator *state, const struct arguments *arguments)
{
    const double start_seconds = clock_seconds();
    const int status = serve_any_memory(state, arguments);
    const uint64_t nanoseconds = (uint64_t)((clock_seconds() - start_seconds) * 1e9);
    size_t bytes = 0;
    struct typed_buffer input, output;
    if (status == MPI_SUCCESS && collective_traits[arguments->collective].has_size_classes &&
        call_resolve_buffers(state, arguments, &input, &output))
        bytes = (size_t)call_ballot(state, arguments, &input, &output).longest_bytes;
    if (status == MPI_SUCCESS &&
        (!collective_traits[arguments->collective].sized || call_measure(state, arguments, &bytes)))
        statistics_profile(arguments_ruling(arguments), state->team.group->shape, bytes, nanoseconds);
    return status;
}

/* Without state, only statistics and GPU buffers need anything done. */
static inline bool is_unobserved(void)
{
    return !environment.statistics && !gpu_module;
}

static int serve_without_state(const struct arguments *arguments)
{
    if (arguments->communicator == mpi.COMM_NULL || is_unobserved())
        return arguments_pass_on(arguments);
    struct rules rules;
    struct communicator stand_in = {.rules = &rules};
    communicator_describe(&stand_in, arguments->communicator);
    lifecycle_start();
    if (!stand_in.counting && !serve_sides_takes(arguments) && device_bypass_buffers(&stand_in, arguments))
        return arguments_pass_on(arguments);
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
    if (!state->rules || !device_prepare(state))
        world_stop(group->world, "a rank is out of memory for a communicator's rules");
    communicator_watch(state);
    state->started = true;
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

/* Most large-count calls have small counts, and share the plain call's quick path. */
ALWAYS_INLINE bool fits_plain_call(const struct arguments *a)
{
    const struct collective_traits *traits = &collective_traits[a->collective];
    return traits->input != BUFFER_VARYING && traits->output != BUFFER_VARYING &&
           a->send.count == (int)a->send.count && a->receive.count == (int)a->receive.count;
}

ALWAYS_INLINE bool size_goes_native(struct communicator *state, struct arguments a)
{
    const struct collective_traits *traits = &collective_traits[a.collective];
    size_t bytes;
    arguments_complete(&a);
    if (!traits->sized || !datatype_find_predefined(a.send.type) ||
        !datatype_find_predefined(a.receive.type) || !call_measure(state, &a, &bytes))
        return false;
    for (enum operand_class operands = 0; operands < (traits->reduces ? OPERAND_CLASS_COUNT : 1); operands++)
        if (!rules_find(state->rules, arguments_ruling(&a), operands, bytes)->native)
            return false;
    return true;
}

/* Whether a call that serve_sides would take can go straight to the MPI. */
ALWAYS_INLINE bool is_left_alone(const struct arguments *a)
{
    struct communicator *state = communicator_find_quickly(a->communicator);
    return state ? state->plain &&
                       (state->rules->all_native[arguments_ruling(a)] || size_goes_native(state, *a))
                 : !communicator_any_made && is_unobserved();
}

static int dispatch_out_of_line(struct arguments *arguments)
{
    arguments_complete(arguments);
    return dispatch_carefully(NULL, arguments);
}

// clang-format off
#define ENTRY_POINT(Name, upper, form, width, groups, if_inlined) \
    int dispatch_##Name(PARAMETERS(form, width, groups)) \
    { \
        const struct arguments given = ARGUMENTS(upper, form, width, groups), *a = &given; \
        if (!serve_sides_takes(a)) \
            return if_inlined; \
        return is_left_alone(a) ? mpi.Name(NAMES(form, groups)) : dispatch_out_of_line(SERVE_COPY(a)); \
    }
#define REQUEST_ENTRY_POINTS(Name, Name_init, upper, width, groups) \
    ENTRY_POINT(Name, upper, NONBLOCKING, width, groups, MPI_ERR_INTERN) \
    ENTRY_POINT(Name_init, upper, PERSISTENT, width, groups, MPI_ERR_INTERN)

#define X(upper, lower, Name, sizing, groups, ...) \
    ENTRY_POINT(Name, upper, BLOCKING, PLAIN, groups, dispatch(given)) \
    REQUEST_ENTRY_POINTS(I##lower, Name##_init, upper, PLAIN, groups) \
    IF_HAS_DATA(sizing, \
        ENTRY_POINT(Name##_c, upper, BLOCKING, LARGE, groups, fits_plain_call(a) \
            ? dispatch_##Name(SIGNATURE(AS_PLAIN_ARGUMENT, groups) communicator) \
            : dispatch_out_of_line(SERVE_COPY(a))) \
        REQUEST_ENTRY_POINTS(I##lower##_c, Name##_init_c, upper, LARGE, groups))
// clang-format on
COLLECTIVES(X)
