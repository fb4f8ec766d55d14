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

static int pass_on_and_note(struct arguments *a)
{
    const double start_seconds = clock_seconds();
    const int status = arguments_pass_on(a);
    arguments_complete(a);
    if (status == MPI_SUCCESS && profiler_is_running)
        calls_note(a, start_seconds);
    return status;
}

#define FORM(Name, upper, form, width, groups)                                                               \
    static int entry_##Name(PARAMETERS(form, width, groups))                                                 \
    {                                                                                                        \
        return pass_on_and_note(&(struct arguments)ARGUMENTS(upper, form, width, groups));                   \
    }
COLLECTIVES(FORMS_OF)
#undef FORM

#define ON_REQUESTS(Name, arguments, count, requests, starts)                                                \
    static int entry_##Name(WORDS_##arguments)                                                               \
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

static int entry_Request_free(word request)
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
    EACH_COLLECTIVE_ENTRY ENTRY_POINTS(ENTRY_OF_ROW) ENTRY(Start) ENTRY(Startall) ENTRY(Request_free)
        ENTRY(Wait) ENTRY(Waitall) ENTRY(Waitany) ENTRY(Waitsome) ENTRY(Test) ENTRY(Testall) ENTRY(Testany)
            ENTRY(Testsome)
#undef ENTRY
                return true;
}
