/* The runtime's state for each of the application's communicators, and how a handle finds it.
 *
 * It hangs on the communicator as an attribute, so it goes when the communicator is freed, in any language.
 */
#pragma once

#include "engine/team.h"
#include "mpi/datatype.h"
#include "runtime/policy.h"
#include "runtime/rules.h"

struct device_state;

enum communicator_stage {
    STAGE_NEW,        /* the ranks have not compared their settings */
    STAGE_WARMING_UP, /* calls go native until `native_calls_left` is zero */
    STAGE_SETTLED,
};

struct communicator {
    _Atomic(MPI_Comm) handle;
    struct communicator *_Atomic next;
    bool plain; /* settled, with nothing to count, time or stage */
    bool inter, counting, profiling;
    int rank, ranks;
    struct team *team; /* NULL until settled, and for good if everything goes native */
    struct rules rules;
    enum communicator_stage stage;
    unsigned native_calls_left, postponements;
    const struct policy *policy;
    struct device_state *device; /* one allocation; see device.h */
    struct block *blocks;        /* two for each rank, with a team */
    struct scratch packed;
    struct datatype_cache datatypes;
};

enum { COMMUNICATOR_BUCKET_BITS = 12 };
extern __attribute__((
    visibility("hidden"))) struct communicator *_Atomic communicator_buckets[1 << COMMUNICATOR_BUCKET_BITS];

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

void communicator_start(void);

/* Not collective. Finds or makes the state. Otherwise returns an MPI error that has already been to a
 * handler. */
int communicator_find(MPI_Comm handle, struct communicator **state);

/* From now on only communicator_find finds it. */
void communicator_hide(MPI_Comm handle);

/* Whether the handle's attributes are being deleted, or have been. It then has no state, and gets none:
 * communicator_describe gives a zeroed stand-in what one native call needs. */
bool communicator_is_gone(MPI_Comm handle);
void communicator_describe(struct communicator *state, MPI_Comm handle);

/* How many communicators this process has used and then freed. */
unsigned long communicator_count_freed(void);

/* Frees the team and all that depends on it; everything then goes native for this reason. */
void communicator_release(struct communicator *state, enum fallback fallback);
