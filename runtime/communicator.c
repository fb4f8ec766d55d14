#include "runtime/communicator.h"
#include "runtime/environment.h"
#include "runtime/lifecycle.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* A rank without state could not follow the others, so as many as MPICH can have never need allocating. */
enum { RESERVED_STATES = 2048 };

struct communicator *_Atomic communicator_buckets[1 << COMMUNICATOR_BUCKET_BITS];

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* over the buckets' links and the spare states */
static struct communicator reserve[RESERVED_STATES], *spare;
static size_t reserve_used;
static int keyval = MPI_KEYVAL_INVALID;
static atomic_ulong freed_count;
static atomic_bool world_is_gone;

static struct communicator *_Atomic *bucket_of(MPI_Comm handle)
{
    return &communicator_buckets[handle_hash((uintptr_t)handle, COMMUNICATOR_BUCKET_BITS)];
}

/* A state that no handle finds. */
static struct communicator *acquire(void)
{
    pthread_mutex_lock(&lock);
    struct communicator *state = spare;
    if (state)
        spare = state->next;
    else
        state = reserve_used < RESERVED_STATES ? &reserve[reserve_used++] : calloc(1, sizeof *state);
    pthread_mutex_unlock(&lock);
    if (state) {
        atomic_store_explicit(&state->handle, mpi.COMM_NULL, memory_order_relaxed);
        memset(&state->plain, 0, sizeof *state - offsetof(struct communicator, plain));
    }
    return state;
}

static void publish(struct communicator *state, MPI_Comm handle)
{
    pthread_mutex_lock(&lock);
    atomic_store_explicit(&state->handle, handle, memory_order_relaxed);
    atomic_store_explicit(&state->next, *bucket_of(handle), memory_order_release);
    atomic_store_explicit(bucket_of(handle), state, memory_order_release);
    pthread_mutex_unlock(&lock);
}

/* Under the lock. */
static void unlink_state(struct communicator *state)
{
    if (!state || state->handle == mpi.COMM_NULL)
        return;
    struct communicator *_Atomic *link = bucket_of(state->handle);
    while (*link != state)
        link = &(*link)->next;
    atomic_store_explicit(link, state->next, memory_order_release);
    atomic_store_explicit(&state->handle, mpi.COMM_NULL, memory_order_relaxed);
}

void communicator_hide(MPI_Comm handle)
{
    pthread_mutex_lock(&lock);
    unlink_state(communicator_find_quickly(handle));
    pthread_mutex_unlock(&lock);
}

static void recycle(struct communicator *state)
{
    pthread_mutex_lock(&lock);
    unlink_state(state);
    atomic_store_explicit(&state->next, spare, memory_order_release);
    spare = state;
    pthread_mutex_unlock(&lock);
}

void communicator_release(struct communicator *state, enum fallback fallback)
{
    rules_reset(&state->rules, fallback);
    free(state->device);
    state->device = NULL;
    if (state->team) {
        team_destroy(state->team);
        scratch_free(&state->packed);
        free(state->blocks);
    }
    state->team = NULL;
    state->blocks = NULL;
}

/* Duplicating is ordered with the parent's collectives, so all ranks see the parent at the same stage. Only
 * the agreement is passed on: Open MPI also copies attributes to the subgroup of an MPI_Comm_create_group. */
static int on_duplicate(MPI_Comm handle, int key, void *extra, void *value, void *copy, int *copied)
{
    (void)handle, (void)key, (void)extra;
    const struct communicator *parent = value;
    *copied = parent->policy != NULL;
    if (!*copied)
        return MPI_SUCCESS;
    struct communicator *child = acquire();
    if (!child)
        return MPI_ERR_NO_MEM;
    child->policy = parent->policy;
    *(struct communicator **)copy = child;
    return MPI_SUCCESS;
}

static int on_free(MPI_Comm handle, int key, void *value, void *extra)
{
    (void)key, (void)extra;
    struct communicator *state = value;
    if (handle == mpi.COMM_WORLD)
        world_is_gone = true;
    if (state->stage != STAGE_NEW)
        freed_count++;
    communicator_release(state, FALLBACK_NONE);
    recycle(state);
    return MPI_SUCCESS;
}

bool communicator_is_gone(MPI_Comm handle)
{
    return lifecycle_is_dying(handle) || (world_is_gone && handle == mpi.COMM_WORLD);
}

unsigned long communicator_count_freed(void)
{
    return freed_count;
}

void communicator_start(void)
{
    mpi.Comm_create_keyval(on_duplicate, on_free, &keyval, NULL);
}

void communicator_describe(struct communicator *state, MPI_Comm handle)
{
    int inter;
    mpi.Comm_test_inter(handle, &inter);
    mpi.Comm_rank(handle, &state->rank);
    mpi.Comm_size(handle, &state->ranks);
    state->inter = inter;
    state->counting = environment.statistics && state->rank == 0;
    rules_reset(&state->rules, FALLBACK_INVALID);
}

static int create(MPI_Comm handle, struct communicator **made)
{
    struct communicator *state = acquire();
    if (!state) {
        mpi.Comm_call_errhandler(handle, MPI_ERR_NO_MEM);
        return MPI_ERR_NO_MEM;
    }
    const int status = mpi.Comm_set_attr(handle, keyval, state);
    if (status != MPI_SUCCESS)
        recycle(state);
    *made = state;
    return status;
}

int communicator_find(MPI_Comm handle, struct communicator **state)
{
    if ((*state = communicator_find_quickly(handle)))
        return MPI_SUCCESS;
    int found;
    int status = mpi.Comm_get_attr(handle, keyval, state, &found);
    if (status == MPI_SUCCESS && !found)
        status = create(handle, state);
    if (status != MPI_SUCCESS || (*state)->handle == handle)
        return status;
    if ((*state)->stage == STAGE_NEW)
        communicator_describe(*state, handle);
    lifecycle_note_child(handle);
    publish(*state, handle);
    return MPI_SUCCESS;
}
