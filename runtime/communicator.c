#include "runtime/communicator.h"
#include "mpi/keyval.h"
#include "runtime/environment.h"
#include "runtime/statistics.h"

#include <stdlib.h>
#include <string.h>

struct handle_map communicator_map;
atomic_bool communicator_any_made;

/* Returns the state that the handle had, if any. */
static struct communicator *withdraw(MPI_Comm handle)
{
    return (struct communicator *)handle_map_withdraw(&communicator_map, (uintptr_t)handle);
}

void communicator_release(struct communicator *state)
{
    if (!state || state->other_references-- > 0)
        return;
    team_close(&state->team);
    datatype_cache_free(&state->datatypes);
    free(state->votes);
    free(state->own_rules);
    context_release(state->context);
    handle_map_recycle(&communicator_map, &state->entry);
}

struct communicator *communicator_find(MPI_Comm handle)
{
    return (struct communicator *)handle_map_find(&communicator_map, (uintptr_t)handle);
}

int communicator_raise(const struct communicator *state, enum collective collective, int status)
{
    if (status == MPI_ERR_TRUNCATE)
        error_print("%s: rank %d was sent more than its receive count has room for",
                    collective_name(collective), state->rank);
    if (communicator_find(state->team.communicator) == state)
        mpi.Comm_call_errhandler(state->team.communicator, status);
    return status;
}

struct communicator *communicator_create(MPI_Comm handle, struct context *context, struct group *group,
                                         uint64_t id, const struct rules *rules)
{
    struct communicator *state = (struct communicator *)handle_map_reuse(&communicator_map);
    if (state)
        memset(&state->plain, 0,
               offsetof(struct communicator, datatypes.recent) - offsetof(struct communicator, plain));
    else
        state = calloc(1, sizeof *state);
    if (!state)
        return NULL;
    if (!team_open(&state->team, group, id, handle, rules->any_served || context->policy->is_steered)) {
        handle_map_recycle(&communicator_map, &state->entry);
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
    handle_map_add(&communicator_map, &state->entry, (uintptr_t)handle);
    return state;
}

static int on_delete(MPI_Comm handle, int key, void *value, void *extra)
{
    (void)key, (void)value, (void)extra;
    communicator_release(withdraw(handle));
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
        state->watched = mpi.Comm_set_attr(state->team.communicator, keyval.value, NULL) == MPI_SUCCESS;
}

/* The state goes first, for two reasons. The MPI may give the handle to another thread before the call
 * returns. And MPICH puts attribute callbacks off on a rank that still holds a request, so their collectives
 * must go native on all. */
int communicator_free(__typeof__(PMPI_Comm_free) *native, MPI_Comm *handle)
{
    struct communicator *state = handle ? withdraw(*handle) : NULL;
    const int status = native(handle);
    if (status == MPI_SUCCESS)
        communicator_release(state);
    else if (state)
        handle_map_add(&communicator_map, &state->entry, (uintptr_t)*handle);
    return status;
}

static bool belongs_to(const struct handle_entry *entry, const void *context)
{
    return !context || ((const struct communicator *)entry)->context == context;
}

static void release_entry(struct handle_entry *entry)
{
    communicator_release((struct communicator *)entry);
}

void communicator_forget_all(const struct context *context)
{
    handle_map_withdraw_all(&communicator_map, belongs_to, context, release_entry);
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
