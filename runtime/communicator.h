/* The runtime's state for each of the program's communicators that it can serve, and how a handle finds it.
 * Others, such as intercommunicators and those of one rank, have no state. */
#pragma once

#include "engine/team.h"
#include "mpi/datatype.h"
#include "runtime/context.h"
#include "runtime/handle_map.h"
#include "runtime/size_class.h"

struct device_votes;

struct communicator {
    struct handle_entry entry;
    bool plain;         /* started, with nothing to count, time, stage or vote on */
    bool plain_on_host; /* started, with nothing to count or time */
    bool started, inter, counting, profiling;
    bool watched; /* by an attribute, in case it is freed by a call that Tutti does not see */
    int rank, ranks;
    const struct rules *rules;
    struct team team;
    MPI_Comm errors_returned;
    struct context *context;    /* NULL in a stand-in, which has no team either */
    struct device_votes *votes; /* one per blocking collective, or NULL if no rule votes */
    struct rules *own_rules;    /* the tuner's; or NULL */
    uint64_t children;          /* how many constructors have been called on it */
    uint64_t persistent_calls;  /* likewise, of those that Tutti serves */
    struct size_class size_classes[SIZE_CLASS_COUNT];
    atomic_uint other_references; /* besides the handle's: a request's each */
    struct datatype_cache datatypes;
};

extern __attribute__((visibility("hidden"))) struct handle_map communicator_map;

/* False until the first state is made. */
extern __attribute__((visibility("hidden"))) atomic_bool communicator_any_made;

/* It may miss while another thread makes or frees a communicator. */
static inline struct communicator *communicator_find_quickly(MPI_Comm handle)
{
    return (struct communicator *)handle_map_find_quickly(&communicator_map, (uintptr_t)handle);
}

/* Never misses, and takes no lock either. */
struct communicator *communicator_find(MPI_Comm handle);

/* A request keeps the state, though the program may free the communicator. */
static inline void communicator_retain(struct communicator *state)
{
    state->other_references++;
}

void communicator_release(struct communicator *state);

/* Calls the error handler, if the communicator is still there. Returns `status`. */
int communicator_raise(const struct communicator *state, enum collective collective, int status);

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
