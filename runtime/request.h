/* The non-blocking and persistent collectives that Tutti serves, and how a handle finds them. Safe from any
 * thread.
 *
 * The program gets a real request, so that the MPI's bindings can convert it, but that request does nothing.
 * For a non-blocking call it is a generalized request, already complete, which Tutti uses again and again.
 * For a persistent one it is the MPI's own collective, which is never started. */
#pragma once

#include "runtime/sides.h"
#include "runtime/staging.h"

struct request {
    struct handle_entry entry;
    MPI_Request handle;
    bool is_in_use, is_persistent;
    struct communicator *state; /* NULL if the MPI does the work */
    MPI_Request inner;          /* then: its request */
    struct staging *staging;    /* for GPU buffers; or NULL */
    struct shm *own_channel;    /* of a persistent one, since ranks may start those in any order */
    bool active, is_stored;
    int inner_status;
    const struct rule *rule;
    struct post post;
    struct sides sides;
    struct scratch lists;
    struct request *next; /* among the spare ones, or in one completion call */
    int index;            /* in that call's array */
    struct waiter waiter; /* over the tests of it */
};

extern __attribute__((visibility("hidden"))) struct handle_map request_map;

/* How many the program has. */
extern __attribute__((visibility("hidden"))) atomic_uint request_count;

static inline bool request_any(void)
{
    return atomic_load_explicit(&request_count, memory_order_relaxed) > 0;
}

/* Returns NULL for a request of the MPI's own. */
static inline struct request *request_find(MPI_Request handle)
{
    struct request *request = (struct request *)handle_map_find(&request_map, (uintptr_t)handle);
    return request && request->is_in_use ? request : NULL;
}

/* Returns a request with nothing but its state, or ends the job when out of memory. A persistent one gets its
 * handle from request_adopt. */
struct request *request_create(struct communicator *state, bool is_persistent);
void request_adopt(struct request *request, MPI_Request handle, struct shm *own_channel);

/* Once its sides are open and its rule is set: keeps the user's operation, if any, until it is freed. */
void request_hold(struct request *request);

/* Takes the staging over, for a call that has just been made on its host copies, by Tutti or by the MPI. The
 * handle may change. */
void request_add_staging(MPI_Request *handle, bool is_persistent, struct staging *staging);

/* Returns an MPI error code. */
int request_start(struct request *request);

bool request_advance_staged(struct request *request);

/* Returns whether an active request's work has ended. */
static inline bool request_advance(struct request *request)
{
    return request->state && !request->staging ? post_advance(&request->post)
                                               : request_advance_staged(request);
}

/* Passes the time between two advances. With `has_work`, the caller keeps its processor. */
static inline void request_idle(struct request *request, struct waiter *waiter, bool has_work)
{
    if (request->state)
        (has_work ? post_poll : post_idle)(&request->post, waiter);
}

/* After its work has ended. Frees a non-blocking one, and sets the handle to null. Returns an MPI error code,
 * after calling the error handler. */
int request_end(struct request *request, MPI_Request *handle);

/* Frees one that is not active, but not the MPI's persistent request. */
void request_free(struct request *request);

/* Before the MPI ends: frees the spare requests, and the context's, or all if that is NULL. */
void request_forget_all(const struct context *context);

/* A request that is not complete until MPI_Grequest_complete. Ends the job when out of memory. */
MPI_Request request_make_pending(void);
