#include "runtime/dispatch.h"
#include "base/clock.h"
#include "runtime/device_bypass.h"
#include "runtime/environment.h"
#include "runtime/lifecycle.h"
#include "runtime/serve.h"
#include "runtime/setup.h"

#include <pthread.h>

static void start(void)
{
    datatype_start(environment.exact);
    communicator_start();
}

void dispatch_start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start);
}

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
        (!collective_traits[arguments->collective].sized || serve_measure(state, arguments, &bytes)))
        statistics_profile(arguments->collective, state->team->group.shape, bytes, nanoseconds);
    return status;
}

static int serve_without_state(const struct arguments *arguments)
{
    struct communicator stand_in = {.handle = arguments->communicator};
    communicator_describe(&stand_in, arguments->communicator);
    stand_in.counting = false;
    return serve_any_memory(&stand_in, arguments);
}

/* An invalid call may be made by one rank alone, so it neither starts a collective set-up nor counts. */
static int dispatch_carefully(const struct arguments *arguments)
{
    if (arguments->communicator == mpi.COMM_NULL)
        return arguments_call_native(arguments);
    if (communicator_is_gone(arguments->communicator))
        return serve_without_state(arguments);
    struct communicator *state;
    int status = communicator_find(arguments->communicator, &state);
    if (status != MPI_SUCCESS)
        return status;
    if (state->stage != STAGE_SETTLED &&
        (state->inter || arguments_are_plausible(arguments, state->rank, state->ranks)))
        setup_advance(state);
    status = state->profiling ? serve_and_profile(state, arguments) : serve_any_memory(state, arguments);
    if (state->native_calls_left && status == MPI_SUCCESS)
        state->native_calls_left--;
    return status;
}

ALWAYS_INLINE int dispatch(struct arguments arguments)
{
    arguments_complete(&arguments);
    struct communicator *state = communicator_find_quickly(arguments.communicator);
    if (__builtin_expect(state && device_bypass(state, &arguments), 1))
        return serve(state, &arguments, false);
    /* A copy, so that the quick path can keep the arguments in registers. */
    const struct arguments copy = arguments;
    return dispatch_carefully(&copy);
}

#define AS_FIELD(kind, name, field) .field = (__typeof__((struct arguments){0}.field))name,
#define ENTRY_POINT(function, collective_id, groups, parameter, is_large)                                    \
    int function(SIGNATURE(parameter, groups) MPI_Comm communicator)                                         \
    {                                                                                                        \
        return dispatch((struct arguments){.collective = collective_id,                                      \
                                           .large = is_large,                                                \
                                           SIGNATURE(AS_FIELD, groups).communicator = communicator});        \
    }
#define X(upper, lower, Name, sizing, groups, ...)                                                           \
    ENTRY_POINT(dispatch_##Name, COLLECTIVE_##upper, groups, AS_PARAMETER, false)                            \
    IF_LARGE_COUNTS(IF_HAS_DATA(                                                                             \
        sizing, ENTRY_POINT(dispatch_##Name##_c, COLLECTIVE_##upper, groups, AS_LARGE_PARAMETER, true)))
COLLECTIVES(X)

static int release(__typeof__(PMPI_Comm_free) *native, MPI_Comm *handle)
{
    if (!handle || *handle == mpi.COMM_NULL)
        return native(handle);
    communicator_hide(*handle);
    return lifecycle_release(native, handle);
}

int dispatch_Comm_free(MPI_Comm *handle)
{
    return release(mpi.Comm_free, handle);
}

int dispatch_Comm_disconnect(MPI_Comm *handle)
{
    return release(mpi.Comm_disconnect, handle);
}
