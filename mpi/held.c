#include "mpi/held.h"

#include "mpi/predefined.h"

#include <pthread.h>
#include <stdlib.h>

struct held {
    struct held *next;
    uintptr_t handle;
    bool is_type;
    unsigned references, frees;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct held *_Atomic list;

/* With the lock. */
static struct held *find(uintptr_t handle, bool is_type)
{
    struct held *held = list;
    while (held && (held->handle != handle || held->is_type != is_type))
        held = held->next;
    return held;
}

static bool retain(uintptr_t handle, bool is_type)
{
    pthread_mutex_lock(&lock);
    struct held *held = find(handle, is_type);
    if (!held && (held = malloc(sizeof *held))) {
        *held = (struct held){list, handle, .is_type = is_type};
        list = held;
    }
    if (held)
        held->references++;
    pthread_mutex_unlock(&lock);
    return held != NULL;
}

/* Returns how often the handle must now be freed. */
static unsigned release(uintptr_t handle, bool is_type)
{
    pthread_mutex_lock(&lock);
    struct held *held = find(handle, is_type), *before = list;
    const bool is_last = --held->references == 0;
    const unsigned frees = is_last ? held->frees : 0;
    if (is_last) {
        while (before != held && before->next != held)
            before = before->next;
        if (before == held)
            list = held->next;
        else
            before->next = held->next;
        free(held);
    }
    pthread_mutex_unlock(&lock);
    return frees;
}

static bool defer(uintptr_t handle, bool is_type)
{
    if (!list)
        return false;
    pthread_mutex_lock(&lock);
    struct held *held = find(handle, is_type);
    if (held)
        held->frees++;
    pthread_mutex_unlock(&lock);
    return held != NULL;
}

bool held_retain(MPI_Op op, MPI_Datatype type)
{
    return retain((uintptr_t)op, false) && (datatype_find_predefined(type) || retain((uintptr_t)type, true));
}

void held_release(MPI_Op op, MPI_Datatype type)
{
    for (unsigned frees = release((uintptr_t)op, false); frees > 0; frees--)
        mpi.Op_free(&(MPI_Op){op});
    for (unsigned frees = datatype_find_predefined(type) ? 0 : release((uintptr_t)type, true); frees > 0;
         frees--)
        mpi.Type_free(&(MPI_Datatype){type});
}

int held_free_operation(MPI_Op *op)
{
    if (!op || !defer((uintptr_t)*op, false))
        return mpi.Op_free(op);
    *op = mpi.OP_NULL;
    return MPI_SUCCESS;
}

int held_free_type(MPI_Datatype *type)
{
    if (!type || !defer((uintptr_t)*type, true))
        return mpi.Type_free(type);
    *type = mpi.DATATYPE_NULL;
    return MPI_SUCCESS;
}
