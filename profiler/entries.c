/* The profiler's side of every intercepted function. Each passes the call to the MPI, and takes note. */
#include "profiler/entries.h"

#include "base/clock.h"
#include "mpi/symbol.h"
#include "profiler/calls.h"
#include "profiler/groups.h"
#include "profiler/job.h"
#include "runtime/exports/binding.h"

#include <string.h>

const struct front *binding_front;

static int after_init(int status)
{
    if (status == MPI_SUCCESS)
        profiler_start();
    return status;
}

int entry_Init(WORDS_2)
{
    return after_init(NATIVE(Init)(NAMES_2));
}

int entry_Init_thread(WORDS_4)
{
    return after_init(NATIVE(Init_thread)(NAMES_4));
}

int entry_Finalize(WORDS_0)
{
    profiler_finish();
    return NATIVE(Finalize)();
}

#define DESTRUCTOR(Name, may_wait)                                                                           \
    int entry_##Name(word handle)                                                                            \
    {                                                                                                        \
        int (*destroy)(MPI_Comm *) = (int (*)(MPI_Comm *))NATIVE_ADDRESS(Name);                              \
        return profiler_is_running && handle ? groups_free(destroy, (MPI_Comm *)handle, may_wait)            \
                                             : destroy((MPI_Comm *)handle);                                  \
    }
DESTRUCTOR(Comm_free, false)
DESTRUCTOR(Comm_disconnect, true)

#define TIMED(call, note)                                                                                    \
    const double start_seconds = clock_seconds();                                                            \
    const int status = call;                                                                                 \
    if (status == MPI_SUCCESS && profiler_is_running)                                                        \
        note;                                                                                                \
    return status

#define AS_ASSIGNMENT(kind, name, field) a.field = (__typeof__(a.field))name;
#define SERVED(Name, collective, is_large, AS_KIND, groups)                                                  \
    static int entry_##Name(SIGNATURE(AS_KIND, groups) MPI_Comm handle)                                      \
    {                                                                                                        \
        struct arguments a = {collective, is_large, .communicator = handle};                                 \
        SIGNATURE(AS_ASSIGNMENT, groups)                                                                     \
        arguments_complete(&a);                                                                              \
        TIMED(mpi.Name(SIGNATURE(AS_NAME, groups) handle), calls_note_served(&a, start_seconds));            \
    }
#define X(upper, lower, Name, sizing, groups, ...)                                                           \
    SERVED(Name, COLLECTIVE_##upper, false, AS_PARAMETER, groups)                                            \
    IF_HAS_DATA(sizing, SERVED(Name##_c, COLLECTIVE_##upper, true, AS_LARGE_PARAMETER, groups))
COLLECTIVES(X)
#undef X

/* The communicator is argument `count` in every form, and a request is the last. */
#define OTHER(Name, text, count)                                                                             \
    int entry_##Name(WORDS_##count)                                                                          \
    {                                                                                                        \
        TIMED(NATIVE(Name)(NAMES_##count), calls_note_other(text, (MPI_Comm)a##count, start_seconds));       \
    }
#define WITH_REQUEST(Name, text, form, count, last)                                                          \
    int entry_##Name(WORDS_##last)                                                                           \
    {                                                                                                        \
        TIMED(NATIVE(Name)(NAMES_##last),                                                                    \
              calls_note_request(text, form, (MPI_Comm)a##count, *(MPI_Request *)a##last, start_seconds));   \
    }
#define BLOCKING_FORMS(unused, Name, name, count, ...) OTHER(Name, #name, count) OTHER(Name##_c, #name, count)
#define REQUEST_FORMS(unused, Name, name, count, with_request, with_info)                                    \
    WITH_REQUEST(I##name, "i" #name, FORM_NON_BLOCKING, count, with_request)                                 \
    WITH_REQUEST(I##name##_c, "i" #name, FORM_NON_BLOCKING, count, with_request)                             \
    WITH_REQUEST(Name##_init, #name "_init", FORM_PERSISTENT, count, with_info)                              \
    WITH_REQUEST(Name##_init_c, #name "_init", FORM_PERSISTENT, count, with_info)
OTHER_COLLECTIVES(BLOCKING_FORMS, )
SERVED_COLLECTIVES(REQUEST_FORMS, )
OTHER_COLLECTIVES(REQUEST_FORMS, )

#define ON_REQUESTS(Name, arguments, count, requests, starts)                                                \
    int entry_##Name(WORDS_##arguments)                                                                      \
    {                                                                                                        \
        struct request_call call;                                                                            \
        calls_before_requests(&call, (int)count, (const MPI_Request *)requests);                             \
        const int status = NATIVE(Name)(NAMES_##arguments);                                                  \
        calls_after_requests(&call, starts);                                                                 \
        return status;                                                                                       \
    }
ON_REQUESTS(Start, 1, 1, a1, true)
ON_REQUESTS(Startall, 2, a1, a2, true)
ON_REQUESTS(Wait, 2, 1, a1, false)
ON_REQUESTS(Waitall, 3, a1, a2, false)
ON_REQUESTS(Waitany, 4, a1, a2, false)
ON_REQUESTS(Waitsome, 5, a1, a2, false)
ON_REQUESTS(Test, 3, 1, a1, false)
ON_REQUESTS(Testall, 4, a1, a2, false)
ON_REQUESTS(Testany, 5, a1, a2, false)
ON_REQUESTS(Testsome, 5, a1, a2, false)

int entry_Request_free(word request)
{
    if (request)
        calls_forget_request(*(MPI_Request *)request);
    return NATIVE(Request_free)(request);
}

bool tutti_back_end_open(const struct front *front, struct error *error)
{
    if (strcmp(front->edition, interface_edition) != 0)
        return error_set(error, "it is from another version of Tutti; install it again");
    binding_front = front;
    mpi_symbol_use(front->find_symbol);
    if (!mpi_api_bind(error) || !arrivals_bind(error))
        return false;
#define ENTRY(Name, ...)                                                                                     \
    front->route(ENTRY_##Name, SPELLING_MPI, (entry_function *)entry_##Name);                                \
    front->route(ENTRY_##Name, SPELLING_PMPI, (entry_function *)entry_##Name);
    EACH_ENTRY
#undef ENTRY
    return true;
}
