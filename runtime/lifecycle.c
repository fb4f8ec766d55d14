#include "runtime/lifecycle.h"
#include "mpi/symbol.h"

#include <pthread.h>
#include <stdatomic.h>

enum { PENDING_CAPACITY = 256 };

/* A callback may free another communicator in turn. */
struct dying {
    MPI_Comm handle;
    const struct dying *outer;
};

static _Thread_local const struct dying *innermost;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    MPI_Comm parent, child;
} pending[PENDING_CAPACITY];
static size_t pending_count;
static bool lost_count;
static atomic_bool seen_idup;

bool lifecycle_is_dying(MPI_Comm handle)
{
    const struct dying *dying = innermost;
    while (dying && dying->handle != handle)
        dying = dying->outer;
    return dying != NULL;
}

bool lifecycle_has_seen_idup(void)
{
    return seen_idup;
}

bool lifecycle_idup_may_be_pending(MPI_Comm parent)
{
    pthread_mutex_lock(&lock);
    bool found = lost_count;
    for (size_t index = 0; index < pending_count; index++)
        found |= pending[index].parent != parent;
    pthread_mutex_unlock(&lock);
    return found;
}

static void forget(MPI_Comm handle, bool as_parent)
{
    if (!seen_idup)
        return;
    pthread_mutex_lock(&lock);
    for (size_t index = pending_count; index-- > 0;)
        if ((as_parent ? pending[index].parent : pending[index].child) == handle)
            pending[index] = pending[--pending_count];
    pthread_mutex_unlock(&lock);
}

void lifecycle_note_child(MPI_Comm child)
{
    forget(child, false);
}

void lifecycle_note_parent(MPI_Comm parent)
{
    forget(parent, true);
}

static int note_idup(int status, MPI_Comm parent, const MPI_Comm *child)
{
    if (status != MPI_SUCCESS)
        return status;
    seen_idup = true;
    pthread_mutex_lock(&lock);
    if (pending_count == PENDING_CAPACITY) {
        lost_count = true;
    } else {
        pending[pending_count].parent = parent;
        pending[pending_count++].child = *child;
    }
    pthread_mutex_unlock(&lock);
    return status;
}

int dispatch_Comm_idup(MPI_Comm parent, MPI_Comm *child, MPI_Request *request)
{
    return note_idup(mpi.Comm_idup(parent, child, request), parent, child);
}

int dispatch_Comm_idup_with_info(MPI_Comm parent, MPI_Info info, MPI_Comm *child, MPI_Request *request)
{
    __typeof__(dispatch_Comm_idup_with_info) *native = mpi_symbol("PMPI_Comm_idup_with_info");
    return note_idup(native(parent, info, child, request), parent, child);
}

int lifecycle_release(__typeof__(PMPI_Comm_free) *native, MPI_Comm *handle)
{
    const struct dying dying = {*handle, innermost};
    lifecycle_note_child(dying.handle);
    innermost = &dying;
    const int status = native(handle);
    innermost = dying.outer;
    return status;
}
