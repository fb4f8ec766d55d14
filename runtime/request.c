#include "runtime/request.h"

#include "algos/shm/channel.h"
#include "mpi/held.h"
#include "runtime/statistics.h"

#include <stdlib.h>

struct handle_map request_map;
atomic_uint request_count;

static pthread_mutex_t lock =
    PTHREAD_MUTEX_INITIALIZER; /* over the count's changes, and the spare requests */
static struct request *spare;  /* they keep their handles */

static _Noreturn void stop_for_memory(void)
{
    error_print("a rank is out of memory for a request");
    mpi_api_abort();
}

static int on_query(void *state, MPI_Status *status)
{
    (void)state, (void)status;
    return MPI_SUCCESS;
}

static int on_free(void *state)
{
    (void)state;
    return MPI_SUCCESS;
}

static int on_cancel(void *state, int is_complete)
{
    (void)state, (void)is_complete;
    return MPI_SUCCESS;
}

MPI_Request request_make_pending(void)
{
    MPI_Request handle;
    if (mpi.Grequest_start(on_query, on_free, on_cancel, NULL, &handle) != MPI_SUCCESS)
        stop_for_memory();
    return handle;
}

static struct request *allocate(void)
{
    struct request *request = (struct request *)handle_map_reuse(&request_map);
    if (!request && !(request = calloc(1, sizeof *request)))
        stop_for_memory();
    request->handle = mpi.REQUEST_NULL;
    return request;
}

void request_adopt(struct request *request, MPI_Request handle, struct shm *own_channel)
{
    request->handle = handle;
    request->own_channel = own_channel;
    handle_map_add(&request_map, &request->entry, (uintptr_t)handle);
}

struct request *request_create(struct communicator *state, bool is_persistent)
{
    pthread_mutex_lock(&lock);
    struct request *request = is_persistent ? NULL : spare;
    if (request)
        spare = request->next;
    atomic_store_explicit(&request_count, request_count + 1, memory_order_relaxed);
    pthread_mutex_unlock(&lock);
    if (!request)
        request = allocate();
    if (!is_persistent && request->handle == mpi.REQUEST_NULL) {
        request_adopt(request, request_make_pending(), NULL);
        mpi.Grequest_complete(request->handle);
    }
    if (state)
        communicator_retain(state);
    request->state = state;
    request->is_persistent = is_persistent;
    request->is_in_use = true;
    return request;
}

void request_hold(struct request *request)
{
    const struct operation *operation = &request->sides.user.operation;
    if (sides_have_user_operation(&request->sides) && !held_retain(operation->op, operation->type))
        stop_for_memory();
}

void request_add_staging(MPI_Request *handle, bool is_persistent, struct staging *staging)
{
    struct request *request = request_find(*handle);
    if (!request) {
        request = request_create(NULL, is_persistent);
        if (is_persistent)
            request_adopt(request, *handle, NULL);
        request->inner = *handle;
        request->active = !is_persistent;
        *handle = request->handle;
    }
    request->staging = staging;
    request->is_stored = false;
    request->inner_status = MPI_SUCCESS;
}

int request_start(struct request *request)
{
    const struct communicator *state = request->state;
    request->active = true;
    request->is_stored = false;
    request->waiter = (struct waiter){0};
    if (request->staging)
        staging_load(request->staging);
    if (!state)
        return mpi.Start(&request->inner);
    post_start(&request->post, &request->sides.call, &request->rule->method,
               (request->own_channel ? request->own_channel : state->team.shm)->mailbox,
               &state->context->world->network.posts);
    if (state->counting)
        statistics_count(request->rule->method.algorithm, request->rule->fallback);
    return MPI_SUCCESS;
}

bool request_advance_staged(struct request *request)
{
    int has_ended = request->is_stored;
    if (!has_ended && request->state)
        has_ended = post_advance(&request->post);
    else if (!has_ended)
        request->inner_status = mpi.Test(&request->inner, &has_ended, MPI_STATUS_IGNORE);
    if (has_ended && !request->is_stored)
        staging_store(request->staging);
    return request->is_stored = has_ended || request->inner_status != MPI_SUCCESS;
}

static void clear(struct request *request)
{
    if (request->rule && sides_have_user_operation(&request->sides))
        held_release(request->sides.user.operation.op, request->sides.user.operation.type);
    if (request->state)
        sides_close(&request->sides);
    staging_close(request->staging);
    if (request->own_channel)
        channel_close(request->own_channel);
    communicator_release(request->state);
    request->is_in_use = false;
    request->staging = NULL;
    request->own_channel = NULL;
    request->rule = NULL;
}

static void recycle(struct request *request)
{
    scratch_free(&request->lists);
    handle_map_recycle(&request_map, &request->entry);
}

/* `request` is NULL, or becomes spare. */
static void count_out(struct request *request)
{
    pthread_mutex_lock(&lock);
    if (request) {
        request->next = spare;
        spare = request;
    }
    atomic_store_explicit(&request_count, request_count - 1, memory_order_relaxed);
    pthread_mutex_unlock(&lock);
}

void request_free(struct request *request)
{
    const bool keeps_handle = !request->is_persistent;
    if (request->is_persistent && request->handle != mpi.REQUEST_NULL)
        handle_map_withdraw(&request_map, (uintptr_t)request->handle);
    clear(request);
    count_out(keeps_handle ? request : NULL);
    if (!keeps_handle)
        recycle(request);
}

int request_end(struct request *request, MPI_Request *handle)
{
    int status = request->state ? MPI_SUCCESS : request->inner_status;
    if (request->state && request->post.truncated)
        status = communicator_raise(request->state, request->sides.call.collective, MPI_ERR_TRUNCATE);
    request->active = false;
    if (!request->is_persistent) {
        request_free(request);
        *handle = mpi.REQUEST_NULL;
    }
    return status;
}

static bool belongs_to(const struct handle_entry *entry, const void *context)
{
    const struct request *request = (const struct request *)entry;
    return request->is_in_use && (!context || (request->state && request->state->context == context));
}

/* For one that the program has left behind. */
static void abandon(struct handle_entry *entry)
{
    struct request *request = (struct request *)entry;
    clear(request);
    count_out(NULL);
    request->active = false;
    recycle(request);
}

void request_forget_all(const struct context *context)
{
    if (request_any())
        handle_map_withdraw_all(&request_map, belongs_to, context, abandon);
    pthread_mutex_lock(&lock);
    struct request *request = spare;
    spare = NULL;
    pthread_mutex_unlock(&lock);
    for (struct request *next; request; request = next) {
        next = request->next;
        handle_map_withdraw(&request_map, (uintptr_t)request->handle);
        mpi.Request_free(&request->handle);
        recycle(request);
    }
}
