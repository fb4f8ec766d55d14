#include "mpi/api.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "mpi/handles.h"

struct mpi_api mpi;

static bool find(const char *name, void *slot, struct error *error)
{
    void *symbol = mpi_symbol(name);
    memcpy(slot, &symbol, sizeof symbol);
    return symbol || error_set(error, "this program's MPI has no %s", name);
}

static bool bind_all(struct error *error)
{
    bool found = true;
#define REQUIRED(name) found = found && find("PMPI_" #name, &mpi.name, error);
    /* An older library of the same family lacks the large-count and persistent calls, and so its programs
     * never make them. */
#define OPTIONAL(name) mpi.name = mpi_symbol("PMPI_" #name);
#define FORM(Name, ...) OPTIONAL(Name)
#define X(upper, lower, Name, ...) REQUIRED(Name)
    MPI_API_FUNCTIONS(REQUIRED)
    COLLECTIVES(FORMS_OF)
    COLLECTIVES(X)
    OPTIONAL(Type_get_envelope_c)
    OPTIONAL(Type_get_contents_c)
    OPTIONAL(Request_get_status_all)
    OPTIONAL(Request_get_status_any)
    OPTIONAL(Request_get_status_some)
#undef X
#define X(type, name) mpi.name = MPI_##name;
    MPI_API_HANDLES(X)
#undef X
    return found;
}

static bool bound;
static struct error bind_error;

static void bind_once(void)
{
    bound = bind_all(&bind_error);
}

bool mpi_api_bind(struct error *error)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, bind_once);
    if (!bound)
        *error = bind_error;
    return bound;
}

bool mpi_api_has_world(void)
{
    int initialized, finalized;
    mpi.Initialized(&initialized);
    mpi.Finalized(&finalized);
    return initialized && !finalized;
}

void mpi_api_let_output_pass(void)
{
    nanosleep(&(struct timespec){.tv_nsec = 100000000}, NULL);
}

/* MPICH ends only this process for any communicator but the world. */
_Noreturn void mpi_api_abort(void)
{
    mpi_api_let_output_pass();
    if (mpi_api_has_world())
        mpi.Abort(mpi.COMM_WORLD, EXIT_FAILURE);
    abort();
}

int mpi_api_copy_no_attribute(MPI_Comm communicator, int key, void *extra, void *value, void *copy,
                              int *copied)
{
    (void)communicator, (void)key, (void)extra, (void)value, (void)copy;
    *copied = 0;
    return MPI_SUCCESS;
}

int mpi_api_copy_no_type_attribute(MPI_Datatype type, int key, void *extra, void *value, void *copy,
                                   int *copied)
{
    (void)type, (void)key, (void)extra, (void)value, (void)copy;
    *copied = 0;
    return MPI_SUCCESS;
}
