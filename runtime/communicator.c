#include "runtime/communicator.h"
#include "mpi/keyval.h"
#include "runtime/environment.h"
#include "runtime/statistics.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

struct communicator *_Atomic communicator_buckets[1 << COMMUNICATOR_BUCKET_BITS];
atomic_bool communicator_any_made;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* over the buckets' links and the spare states */
static struct communicator *spare;
static atomic_ulong withdrawals;

static struct communicator *_Atomic *bucket_of(MPI_Comm handle)
{
    return &communicator_buckets[handle_hash((uintptr_t)handle, COMMUNICATOR_BUCKET_BITS)];
}

static void publish(struct communicator *state, MPI_Comm handle)
{
    pthread_mutex_lock(&lock);
    atomic_store_explicit(&state->handle, handle, memory_order_relaxed);
    atomic_store_explicit(&state->next, *bucket_of(handle), memory_order_release);
    atomic_store_explicit(bucket_of(handle), state, memory_order_release);
    pthread_mutex_unlock(&lock);
}

/* Returns the state that the handle had, if any. */
static struct communicator *withdraw(MPI_Comm handle)
{
    pthread_mutex_lock(&lock);
    struct communicator *_Atomic *link = bucket_of(handle), *state;
    while ((state = *link) && state->handle != handle)
        link = &state->next;
    if (state) {
        atomic_store_explicit(link, state->next, memory_order_release);
        withdrawals++;
        atomic_store_explicit(&state->handle, mpi.COMM_NULL, memory_order_relaxed);
    }
    pthread_mutex_unlock(&lock);
    return state;
}

static void recycle(struct communicator *state)
{
    pthread_mutex_lock(&lock);
    atomic_store_explicit(&state->next, spare, memory_order_release);
    spare = state;
    pthread_mutex_unlock(&lock);
}

static void destroy(struct communicator *state)
{
    if (!state)
        return;
    team_close(&state->team);
    datatype_cache_free(&state->datatypes);
    free(state->device);
    free(state->own_rules);
    context_release(state->context);
    recycle(state);
}

struct communicator *communicator_find(MPI_Comm handle)
{
    /* A search that overlapped no withdrawal is reliable. */
    for (;;) {
        const unsigned long before = withdrawals;
        struct communicator *state = communicator_find_quickly(handle);
        if (state || before == withdrawals)
            return state;
    }
}

struct communicator *communicator_create(MPI_Comm handle, struct context *context, struct group *group,
                                         uint64_t id, const struct rules *rules)
{
    pthread_mutex_lock(&lock);
    struct communicator *state = spare;
    if (state)
        spare = state->next;
    pthread_mutex_unlock(&lock);
    if (state)
        memset(&state->plain, 0,
               offsetof(struct communicator, datatypes.recent) - offsetof(struct communicator, plain));
    else
        state = calloc(1, sizeof *state);
    if (!state)
        return NULL;
    if (!team_open(&state->team, group, id, handle, rules->any_served || context->policy->is_steered)) {
        recycle(state);
        return NULL;
    }
    state->rules = rules;
    context->references++;
    state->context = context;
    state->rank = group->rank;
    state->ranks = group->ranks;
    state->errors_returned = context->world->communicator;
    state->counting = environment.statistics && state->rank == 0;
    state->team.rules = &state->rules;
    state->team.count_phase = state->counting ? statistics_count_node_phase : NULL;
    state->profiling = environment.profile_path && state->rank == 0;
    communicator_any_made = true;
    publish(state, handle);
    return state;
}

static int on_delete(MPI_Comm handle, int key, void *value, void *extra)
{
    (void)key, (void)value, (void)extra;
    destroy(withdraw(handle));
    return MPI_SUCCESS;
}

static void create_keyval(int *value)
{
    mpi.Comm_create_keyval(mpi_api_copy_no_attribute, on_delete, value, NULL);
}

void communicator_watch(struct communicator *state)
{
    static struct keyval keyval;
    keyval_prepare(&keyval, create_keyval);
    if (!state->watched)
        state->watched = mpi.Comm_set_attr(state->handle, keyval.value, NULL) == MPI_SUCCESS;
}

/* The state goes first, for two reasons. The MPI may give the handle to another thread before the call
 * returns. And MPICH puts attribute callbacks off on a rank that still holds a request, so their collectives
 * must go native on all. */
int communicator_free(__typeof__(PMPI_Comm_free) *native, MPI_Comm *handle)
{
    struct communicator *state = handle ? withdraw(*handle) : NULL;
    const int status = native(handle);
    if (status == MPI_SUCCESS)
        destroy(state);
    else if (state)
        publish(state, *handle);
    return status;
}

static MPI_Comm find_any(size_t bucket, const struct context *context)
{
    pthread_mutex_lock(&lock);
    const struct communicator *state = communicator_buckets[bucket];
    while (state && context && state->context != context)
        state = state->next;
    MPI_Comm handle = state ? state->handle : mpi.COMM_NULL;
    pthread_mutex_unlock(&lock);
    return handle;
}

void communicator_forget_all(const struct context *context)
{
    for (size_t bucket = 0; bucket < 1 << COMMUNICATOR_BUCKET_BITS; bucket++)
        for (MPI_Comm handle;
             communicator_buckets[bucket] && (handle = find_any(bucket, context)) != mpi.COMM_NULL;)
            destroy(withdraw(handle));
}

void communicator_describe(struct communicator *stand_in, MPI_Comm handle)
{
    int inter = 0;
    mpi.Comm_test_inter(handle, &inter);
    mpi.Comm_rank(handle, &stand_in->rank);
    mpi.Comm_size(handle, &stand_in->ranks);
    stand_in->inter = inter;
    stand_in->counting = environment.statistics && stand_in->rank == 0;
}
