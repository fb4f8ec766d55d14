#include "runtime/lifecycle.h"

#include "algos/workspace.h"
#include "engine/vote.h"
#include "mpi/keyval.h"
#include "runtime/environment.h"
#include "runtime/request.h"

#include <pthread.h>

/* MPI_Group_translate_ranks takes the product of the two groups' sizes in common MPIs. Beyond this, asking
 * the ranks is cheaper. */
enum { LARGEST_TRANSLATION = 4096 };

static struct context *_Atomic job; /* MPI_COMM_WORLD's */
static _Atomic enum fallback without_context = FALLBACK_UNSEEN;
static atomic_int sessions; /* the open ones; MPI_Init opens one too */

static void start(void)
{
    datatype_start(environment.exact);
}

void lifecycle_start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start);
}

static _Noreturn void stop_for_memory(const struct world *world)
{
    world_stop(world, "a rank is out of memory for a new communicator");
}

/* Returns room for two numbers per rank, the first of which count up from 0. Returns NULL when out of memory.
 */
static int *number_ranks(int ranks)
{
    int *numbers = (int *)scratch_reserve(&workspace_get()->blocks, 2 * (size_t)ranks * sizeof *numbers);
    for (int rank = 0; numbers && rank < ranks; rank++)
        numbers[rank] = rank;
    return numbers;
}

/* Returns each rank's rank in the world, or NULL if some rank is not in it. That needs `may_ask` to be false.
 */
static const int *find_members(const struct world *world, MPI_Comm handle, int ranks, bool may_ask)
{
    int *numbers = number_ranks(ranks);
    if (!numbers)
        stop_for_memory(world);
    int *members = numbers + ranks;
    if (may_ask && (int64_t)ranks * world->ranks > LARGEST_TRANSLATION) {
        mpi.Allgather(&world->rank, 1, mpi.INT, members, 1, mpi.INT, handle);
        return members;
    }
    MPI_Group group;
    mpi.Comm_group(handle, &group);
    mpi.Group_translate_ranks(group, ranks, numbers, world->mpi_group, members);
    mpi.Group_free(&group);
    for (int rank = 0; rank < ranks; rank++)
        if (members[rank] == MPI_UNDEFINED)
            return NULL;
    return members;
}

/* Takes over the reference to `group`. Returns NULL if that is NULL, or when out of memory. */
static struct communicator *create(MPI_Comm handle, struct context *context, struct group *group, uint64_t id)
{
    const struct rules *rules = group ? context_rules(context, group, group->meets) : NULL;
    struct communicator *state = rules ? communicator_create(handle, context, group, id, rules) : NULL;
    if (group && !state)
        group_release(group);
    return state;
}

static void complete(struct communicator *state)
{
    communicator_watch(state);
    if (state->rules->any_messages)
        team_reserve_tags(&state->team);
}

/* A vote would make every constructor slower, so a rank that fails here can only end the job. */
static void adopt(MPI_Comm handle, struct context *context, struct group *group, uint64_t id, bool is_usable)
{
    struct communicator *state = create(handle, context, group, id);
    if (!state)
        stop_for_memory(context->world);
    if (is_usable)
        complete(state);
}

struct communicator *lifecycle_adopt_root(MPI_Comm handle, struct context *context)
{
    struct world *world = context->world;
    const int *members = number_ranks(world->ranks);
    struct communicator *state =
        create(handle, context, members ? group_find(world, members, world->ranks) : NULL, 0);
    if (vote_all(world->communicator, state != NULL) && state) {
        complete(state);
        return state;
    }
    if (state)
        team_abandon_channel(&state->team);
    communicator_forget_all(context);
    return NULL;
}

/* Returns a reference to the context, or NULL. */
static struct context *set_up(MPI_Comm handle, bool threaded)
{
    lifecycle_start();
    enum fallback reason;
    struct context *context = context_create(handle, threaded, &reason);
    if (context && (context->world->ranks == 1 || lifecycle_adopt_root(handle, context)))
        return context;
    if (context)
        context_release(context);
    without_context = reason;
    return NULL;
}

static int on_finalize(MPI_Comm handle, int key, void *value, void *extra)
{
    (void)handle, (void)key, (void)value, (void)extra;
    struct context *context = atomic_exchange(&job, NULL);
    request_forget_all(context);
    communicator_forget_all(context);
    context_release(context);
    context_await_end(sessions == 1 ? NULL : context);
    return MPI_SUCCESS;
}

void lifecycle_after_init(void)
{
    int threads, keyval;
    sessions++;
    mpi.Query_thread(&threads);
    struct context *context = set_up(mpi.COMM_WORLD, threads == MPI_THREAD_MULTIPLE);
    job = context;
    if (!context)
        return;
    /* MPI_Finalize deletes these attributes first, and in reverse order, so the program's own callbacks are
     * still served. */
    mpi.Comm_create_keyval(mpi_api_copy_no_attribute, on_finalize, &keyval, NULL);
    mpi.Comm_set_attr(mpi.COMM_SELF, keyval, NULL);
}

void lifecycle_after_session_init(void)
{
    sessions++;
}

/* Communicators that the program has not freed end with the last session, and if the MPI starts again their
 * handles come back. */
void lifecycle_before_session_finalize(void)
{
    if (sessions != 1)
        return;
    request_forget_all(NULL);
    communicator_forget_all(NULL);
    context_await_end(NULL);
}

void lifecycle_after_finalize(void)
{
    keyval_expire_all();
    if (--sessions == 0)
        communicator_forget_all(NULL);
}

struct construction lifecycle_before(enum constructor constructor, MPI_Comm parent)
{
    struct communicator *state = constructor == CONSTRUCTOR_OF_SESSION ? NULL : communicator_find(parent);
    return (struct construction){constructor, state,
                                 state && constructor != CONSTRUCTOR_OF_GROUP ? state->children : 0};
}

static int size_of(MPI_Comm handle)
{
    int ranks;
    mpi.Comm_size(handle, &ranks);
    return ranks;
}

/* All of the parent's ranks count its children alike. The communicators that one call makes share an id, but
 * no rank. */
static void adopt_child(const struct construction *construction, MPI_Comm handle)
{
    struct communicator *parent = construction->parent;
    /* A tool's wrapper and the call that it makes both come here. A duplicate's copy callback may make
     * another child. */
    if (construction->constructor == CONSTRUCTOR_OF_PARENT ? parent->children != construction->children
                                                           : communicator_find(handle) != NULL)
        return;
    const uint64_t id = hash_add(parent->team.id, 0) + parent->children++;
    struct world *world = parent->context->world;
    if (handle == mpi.COMM_NULL)
        return;
    if (construction->constructor != CONSTRUCTOR_OF_PARENT) {
        group_retain(parent->team.group);
        adopt(handle, parent->context, parent->team.group, id,
              construction->constructor == CONSTRUCTOR_DUPLICATE);
        return;
    }
    const int ranks = size_of(handle);
    if (ranks > 1)
        adopt(handle, parent->context, group_find(world, find_members(world, handle, ranks, true), ranks), id,
              true);
}

/* Without a parent in common, rank 0 makes the id up. Spawned and connected processes need not have loaded
 * Tutti; if one rank sees such a process, all do. */
static void adopt_by_agreement(struct context *context, MPI_Comm handle, bool may_have_outsiders)
{
    struct world *world = context->world;
    const int ranks = size_of(handle);
    const int *members = ranks > 1 ? find_members(world, handle, ranks, !may_have_outsiders) : NULL;
    if (!members)
        return;
    struct group *group = group_find(world, members, ranks);
    uint64_t id = hash_add(~(uint64_t)world->rank, context->next_serial++);
    mpi.Bcast(&id, sizeof id, mpi.BYTE, 0, handle);
    adopt(handle, context, group, id, true);
}

void lifecycle_after(const struct construction *construction, int status, const MPI_Comm *child)
{
    MPI_Comm handle = status == MPI_SUCCESS ? *child : mpi.COMM_NULL;
    const enum constructor constructor = construction->constructor;
    if (constructor <= CONSTRUCTOR_OF_PARENT) {
        if (construction->parent && status == MPI_SUCCESS)
            adopt_child(construction, handle);
        return;
    }
    if (handle == mpi.COMM_NULL || communicator_find(handle))
        return;
    struct context *context = construction->parent ? construction->parent->context : job;
    if (constructor == CONSTRUCTOR_OF_SESSION) {
        /* A session's thread level is not known here. */
        if (size_of(handle) > 1 && (context = set_up(handle, true)))
            context_release(context);
    } else if (constructor == CONSTRUCTOR_MERGE ? context != NULL : construction->parent != NULL) {
        adopt_by_agreement(context, handle, constructor == CONSTRUCTOR_MERGE);
    }
}

enum fallback lifecycle_explain(const struct communicator *stand_in, MPI_Comm handle)
{
    const struct context *context = job;
    if (stand_in->inter)
        return FALLBACK_INTERCOMMUNICATOR;
    if (stand_in->ranks <= 1)
        return FALLBACK_ONE_RANK;
    if (!context)
        return without_context;
    return find_members(context->world, handle, stand_in->ranks, false) ? FALLBACK_UNSEEN
                                                                        : FALLBACK_INTERCOMMUNICATOR;
}
