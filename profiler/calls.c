#include "profiler/calls.h"

#include "base/clock.h"
#include "mpi/user_operation.h"
#include "profiler/groups.h"
#include "runtime/environment.h"

#include <search.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* The request of a non-blocking or persistent collective. */
struct pending {
    MPI_Request request; /* first, so that a handle serves as the key */
    struct cell *cell;
    struct arrival *arrival; /* NULL unless its arrivals are compared */
    bool counts;             /* this rank counts the communicator's calls */
    size_t bytes;
};

static void *requests;
static atomic_int request_count;

static void count_call(struct cell *cell, bool counts, size_t bytes)
{
    cell->bytes += (double)bytes;
    cell->calls += counts;
    cell->rank_calls++;
}

/* Returns the call's record if arrivals are compared on the communicator, or NULL. */
static struct arrival *record(struct watched *watched, struct arrival call, struct cell *cell, size_t bytes)
{
    call.busy_seconds = call.end_seconds - call.start_seconds;
    cell->seconds += call.busy_seconds;
    count_call(cell, watched->rank == 0, bytes);
    if (!watched->is_compared)
        return NULL;
    struct arrival *arrival = arrivals_add(&watched->arrivals);
    *arrival = call;
    arrivals_send_if_full(&watched->arrivals);
    return arrival;
}

/* Of the blocks between this rank and others. */
static size_t longest_block_bytes(const struct arguments *a, const struct watched *watched)
{
    const struct collective_traits *traits = &collective_traits[a->collective];
    const bool is_root = watched->rank == a->root;
    const bool sends = traits->output_at_root_only  ? !is_root
                       : traits->input_at_root_only ? is_root
                                                    : a->send.address != MPI_IN_PLACE;
    const struct side *side = sends ? &a->send : &a->receive;
    const bool varies = (sends ? traits->input : traits->output) == BUFFER_VARYING;
    MPI_Count longest = varies ? 0 : side->count, type_bytes = 0;
    for (int rank = 0; varies && rank < watched->ranks; rank++)
        if (rank != watched->rank && side_count(side, a->large, rank) > longest)
            longest = side_count(side, a->large, rank);
    if (longest)
        mpi.Type_size_x(side->type, &type_bytes);
    return (size_t)(longest * type_bytes);
}

/* As table/collective.h defines it, from the side that counts on this rank. */
static size_t size_of(const struct arguments *a, const struct watched *watched)
{
    const struct collective_traits *traits = &collective_traits[a->collective];
    if (watched->obstacle == FALLBACK_INTERCOMMUNICATOR)
        return 0;
    if (!traits->sized)
        return traits->has_size_classes ? longest_block_bytes(a, watched) : 0;
    const bool is_root = watched->rank == a->root;
    const bool sends =
        traits->reduces || (traits->output_at_root_only ? !is_root : traits->input_at_root_only && is_root);
    const struct side *side = sends ? &a->send : &a->receive;
    const int blocks = (sends ? traits->input : traits->output) == BUFFER_VARYING ? watched->ranks : 0;
    MPI_Count count = blocks ? 0 : side->count, type_bytes = 0;
    for (int rank = 0; rank < blocks; rank++)
        count += side_count(side, a->large, rank);
    if (count)
        mpi.Type_size_x(side->type, &type_bytes);
    return (size_t)(blocks ? (count * type_bytes + blocks - 1) / blocks : count * type_bytes);
}

static void classify_operands(const struct arguments *a, struct cell_key *key)
{
    MPI_Count bytes = 0;
    const struct datatype *predefined = datatype_find_predefined(a->send.type);
    if (!predefined && a->send.type != mpi.DATATYPE_NULL)
        mpi.Type_size_x(a->send.type, &bytes);
    const struct reduction *reduction =
        user_operation_find(predefined ? predefined : &(struct datatype){.layout.bytes = (size_t)bytes},
                            a->op, environment.exact, &(struct user_operation){0});
    if (reduction)
        key->operands = reduction->operands;
    else if (key->obstacle == FALLBACK_NONE)
        key->obstacle = FALLBACK_OPERATION;
}

static struct cell *find_cell(const struct arguments *a, const struct watched *watched, size_t bytes)
{
    struct cell_key key = {.collective = arguments_ruling(a),
                           watched->obstacle,
                           .shape = watched->shape,
                           watched->ranks,
                           watched->is_spread,
                           bytes <= 1 ? (int)bytes : 65 - __builtin_clzll(bytes - 1)};
    if (a->form == FORM_PERSISTENT)
        snprintf(key.name, sizeof key.name, "%s_init", collective_name(a->collective));
    else
        strncpy(key.name, collective_name(key.collective), sizeof key.name - 1);
    if (collective_traits[a->collective].reduces)
        classify_operands(a, &key);
    return cells_find(&key);
}

static int compare_requests(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(MPI_Request));
}

static void finish(struct pending *pending)
{
    if (pending->arrival)
        pending->arrival->cell = pending->cell;
    tdelete(pending, &requests, compare_requests);
    request_count--;
    free(pending);
}

/* Ranks may start persistent collectives in different orders, so their arrivals are not compared. An MPI may
 * give every call that has finished at once the same handle, which is therefore followed only if it is its
 * own. */
static void follow_request(struct watched *watched, const struct arguments *a, struct arrival call,
                           size_t bytes)
{
    struct pending *pending = profiler_require(malloc(sizeof *pending));
    *pending = (struct pending){*a->request, call.cell, .counts = watched->rank == 0, .bytes = bytes};
    const bool is_followed = watched->ranks > 1 || a->form == FORM_PERSISTENT;
    const bool is_own =
        is_followed && *(void **)profiler_require(tsearch(pending, &requests, compare_requests)) == pending;
    call.cell = is_own ? NULL : call.cell;
    if (a->form == FORM_NONBLOCKING)
        pending->arrival = record(watched, call, pending->cell, bytes);
    request_count += is_own;
    if (!is_own)
        free(pending);
}

void calls_note(const struct arguments *a, double start_seconds)
{
    const double end_seconds = clock_seconds();
    pthread_mutex_lock(&profiler_lock);
    struct watched *watched = groups_find(a->communicator);
    const size_t bytes = size_of(a, watched);
    const bool is_root = collective_traits[a->collective].input_at_root_only && watched->rank == a->root;
    const struct arrival call = {find_cell(a, watched, bytes), start_seconds, end_seconds,
                                 .is_root = is_root};
    if (a->form == FORM_BLOCKING)
        record(watched, call, call.cell, bytes);
    else
        follow_request(watched, a, call, bytes);
    pthread_mutex_unlock(&profiler_lock);
}

void calls_before_requests(struct request_call *call, int count, const MPI_Request *handles)
{
    call->found_count = call->active_count = 0;
    call->found = call->few;
    if (!request_count || !handles)
        return;
    call->requests = handles;
    if (count > CALLS_FEW_REQUESTS)
        call->found = profiler_require(calloc((size_t)count, sizeof *call->found));
    pthread_mutex_lock(&profiler_lock);
    for (int index = 0; index < count; index++) {
        struct pending **found = tfind(&handles[index], &requests, compare_requests);
        call->active_count += handles[index] != mpi.REQUEST_NULL;
        if (found)
            call->found[call->found_count++] = (struct found_request){index, handles[index]};
    }
    pthread_mutex_unlock(&profiler_lock);
    call->start_seconds = clock_seconds();
}

static void add_time(struct pending *pending, double seconds, double end_seconds)
{
    pending->cell->seconds += seconds;
    if (pending->arrival) {
        pending->arrival->busy_seconds += seconds;
        pending->arrival->end_seconds = end_seconds;
    }
}

/* Each request is looked up again, since the array may hold one shared handle twice. */
void calls_after_requests(struct request_call *call, bool has_started)
{
    if (call->found_count) {
        const double end_seconds = clock_seconds();
        pthread_mutex_lock(&profiler_lock);
        for (const struct found_request *item = call->found; item < call->found + call->found_count; item++) {
            struct pending **found = tfind(&item->handle, &requests, compare_requests);
            if (!found)
                continue;
            add_time(*found, (end_seconds - call->start_seconds) / call->active_count, end_seconds);
            if (has_started)
                count_call((*found)->cell, (*found)->counts, (*found)->bytes);
            else if (call->requests[item->index] == mpi.REQUEST_NULL)
                finish(*found);
        }
        pthread_mutex_unlock(&profiler_lock);
    }
    if (call->found != call->few)
        free(call->found);
}

void calls_forget_request(MPI_Request request)
{
    pthread_mutex_lock(&profiler_lock);
    struct pending **found = tfind(&request, &requests, compare_requests);
    if (found)
        finish(*found);
    pthread_mutex_unlock(&profiler_lock);
}
