/* The runtime's state for each of the program's communicators that it can serve, and how a handle finds it.
 * Others, such as intercommunicators and those of one rank, have no state. */
#pragma once

#include "engine/team.h"
#include "mpi/datatype.h"
#include "runtime/context.h"

struct device_state;

struct communicator {
    _Atomic(MPI_Comm) handle;
    struct communicator *_Atomic next;
    bool plain; /* started, with nothing to count, time or stage */
    bool started, inter, counting, profiling;
    bool watched; /* by an attribute, in case it is freed by a call that Tutti does not see */
    int rank, ranks;
    const struct rules *rules;
    struct team team;
    MPI_Comm errors_returned;
    struct context *context;     /* NULL in a stand-in, which has no team either */
    struct device_state *device; /* one allocation; see device.h */
    struct rules *own_rules;     /* the tuner's; or NULL */
    uint64_t children;           /* how many constructors have been called on it */
    struct datatype_cache datatypes;
};

enum { COMMUNICATOR_BUCKET_BITS = 12 };
extern __attribute__((
    visibility("hidden"))) struct communicator *_Atomic communicator_buckets[1 << COMMUNICATOR_BUCKET_BITS];

/* False until the first state is made. */
extern __attribute__((visibility("hidden"))) atomic_bool communicator_any_made;

/* Takes no lock. States are recycled but never freed, so a race with another thread's communicator coming or
 * going can only cause a miss. */
static inline struct communicator *communicator_find_quickly(MPI_Comm handle)
{
    struct communicator *state =
        atomic_load_explicit(&communicator_buckets[handle_hash((uintptr_t)handle, COMMUNICATOR_BUCKET_BITS)],
                             memory_order_acquire);
    while (state && atomic_load_explicit(&state->handle, memory_order_relaxed) != handle)
        state = atomic_load_explicit(&state->next, memory_order_acquire);
    return state;
}

/* Never misses, and takes no lock either. */
struct communicator *communicator_find(MPI_Comm handle);

/* Makes the state, and takes over the reference to `group`. All its ranks pass the same `id`. It never waits.
 * Returns NULL, and takes nothing over, when out of memory. */
struct communicator *communicator_create(MPI_Comm handle, struct context *context, struct group *group,
                                         uint64_t id, const struct rules *rules);

/* Attaches the attribute, once the MPI allows that. */
void communicator_watch(struct communicator *state);

/* Calls `native`, which is MPI_Comm_free or its like, and frees the state if that succeeds. */
int communicator_free(__typeof__(PMPI_Comm_free) *native, MPI_Comm *handle);

/* Frees the states of all the context's communicators, or of every context's if it is NULL. Their calls go
 * native from then on. */
void communicator_forget_all(const struct context *context);

/* Fills in a zeroed stand-in for a communicator without state, as far as one native call needs. */
void communicator_describe(struct communicator *stand_in, MPI_Comm handle);
