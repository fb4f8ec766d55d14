/* Nobody depends on a rank that has started a post, so Tutti's requests and the MPI's may be finished in any
 * order. For the MPI's part of a call, Tutti's handles are replaced by null ones, which also gives them their
 * empty statuses. */
#include "runtime/completion.h"

#include "runtime/request.h"

#include <stdlib.h>
#include <string.h>

static struct request *find(const MPI_Request *handle)
{
    return request_any() && handle ? request_find(*handle) : NULL;
}

static int refuse(const struct request *request, const char *function, const char *state)
{
    if (!request->state) {
        error_print("%s was called on a request that is %s", function, state);
        return MPI_ERR_REQUEST;
    }
    const enum collective collective = request->sides.call.collective;
    error_print("%s: rank %d called %s on a request that is %s", collective_name(collective),
                request->state->rank, function, state);
    return communicator_raise(request->state, collective, MPI_ERR_REQUEST);
}

int completion_Start(MPI_Request *handle)
{
    struct request *request = find(handle);
    if (!request)
        return mpi.Start(handle);
    return request->active ? refuse(request, "MPI_Start", "active") : request_start(request);
}

int completion_Startall(int count, MPI_Request *handles)
{
    int first = 0, status = MPI_SUCCESS;
    for (int index = 0; request_any() && handles && index < count && status == MPI_SUCCESS; index++) {
        if (!request_find(handles[index]))
            continue;
        if (index > first)
            status = mpi.Startall(index - first, handles + first);
        if (status == MPI_SUCCESS)
            status = completion_Start(&handles[index]);
        first = index + 1;
    }
    return status != MPI_SUCCESS || (first && first == count)
               ? status
               : mpi.Startall(count - first, first ? handles + first : handles);
}

int completion_Request_free(MPI_Request *handle)
{
    struct request *request = find(handle);
    if (request && request->active)
        return refuse(request, "MPI_Request_free", "active, which MPI forbids for a collective");
    if (request)
        request_free(request);
    return mpi.Request_free(handle);
}

int completion_Cancel(MPI_Request *handle)
{
    const struct request *request = find(handle);
    return request ? refuse(request, "MPI_Cancel", "a collective's, which MPI forbids") : mpi.Cancel(handle);
}

static bool is_pending(struct request *request)
{
    return request->active && !request_advance(request);
}

static void await(struct request *request)
{
    for (struct waiter waiter = {0}; is_pending(request);)
        request_idle(request, &waiter, false);
}

/* After a test that has failed. Programs test in a loop in order to drive the MPI's progress, but may have
 * work to do and so must not lose their processor. */
static void note_test(struct request *request)
{
    request_idle(request, &request->waiter, true);
}

static int end(struct request *request, MPI_Request *handle)
{
    return request->active ? request_end(request, handle) : MPI_SUCCESS;
}

static void empty(MPI_Status *status)
{
    if (status != MPI_STATUS_IGNORE)
        mpi.Wait(&(MPI_Request){mpi.REQUEST_NULL}, status);
}

int completion_Wait(MPI_Request *handle, MPI_Status *status)
{
    struct request *request = find(handle);
    if (!request)
        return mpi.Wait(handle, status);
    await(request);
    empty(status);
    return end(request, handle);
}

static bool test(struct request *request, int *flag, MPI_Status *status)
{
    if ((*flag = !is_pending(request)))
        empty(status);
    else
        note_test(request);
    return *flag;
}

int completion_Test(MPI_Request *handle, int *flag, MPI_Status *status)
{
    struct request *request = find(handle);
    if (!request)
        return mpi.Test(handle, flag, status);
    return test(request, flag, status) ? end(request, handle) : MPI_SUCCESS;
}

int completion_Request_get_status(MPI_Request handle, int *flag, MPI_Status *status)
{
    struct request *request = find(&handle);
    if (!request)
        return mpi.Request_get_status(handle, flag, status);
    test(request, flag, status);
    return MPI_SUCCESS;
}

/* An array of handles, with Tutti's taken out. */
struct mixture {
    int count;
    MPI_Request *handles;
    struct request *own; /* a list, in the array's order */
    bool has_others;     /* that are not null */
    bool only_looks;     /* MPI_Request_get_status_*, which complete nothing */
};

/* Returns false, and changes nothing, if none is Tutti's. */
static inline bool take_apart(struct mixture *mixture, int count, MPI_Request *handles)
{
    if (!request_any() || !handles)
        return false;
    *mixture = (struct mixture){count, .handles = handles};
    for (int index = count - 1; index >= 0; index--) {
        struct request *request = request_find(handles[index]);
        mixture->has_others |= !request && handles[index] != mpi.REQUEST_NULL;
        if (!request)
            continue;
        request->index = index;
        request->next = mixture->own;
        mixture->own = request;
        handles[index] = mpi.REQUEST_NULL;
    }
    return mixture->own != NULL;
}

static void put_back(const struct mixture *mixture)
{
    for (const struct request *request = mixture->own; request; request = request->next)
        mixture->handles[request->index] = request->handle;
}

/* `statuses` has `count` entries so far, with this request's at `place`. Returns the call's result. */
static int end_among(const struct mixture *mixture, struct request *request, int result, MPI_Status *statuses,
                     int count, int place)
{
    const int status = mixture->only_looks ? MPI_SUCCESS : end(request, &mixture->handles[request->index]);
    if (status == MPI_SUCCESS && result == MPI_SUCCESS)
        return result;
    for (int index = 0; statuses != MPI_STATUSES_IGNORE && index < count; index++)
        if (index == place || result == MPI_SUCCESS)
            statuses[index].MPI_ERROR = index == place ? status : MPI_SUCCESS;
    return result == MPI_SUCCESS ? MPI_ERR_IN_STATUS : result;
}

static int end_all(const struct mixture *mixture, int result, MPI_Status *statuses)
{
    for (struct request *request = mixture->own, *next; request; request = next) {
        next = request->next;
        await(request);
        result = end_among(mixture, request, result, statuses, mixture->count, request->index);
    }
    return result;
}

int completion_Waitall(int count, MPI_Request *handles, MPI_Status *statuses)
{
    struct mixture mixture;
    if (!take_apart(&mixture, count, handles))
        return mpi.Waitall(count, handles, statuses);
    const int result = mixture.has_others || statuses != MPI_STATUSES_IGNORE
                           ? mpi.Waitall(count, handles, statuses)
                           : MPI_SUCCESS;
    put_back(&mixture);
    return end_all(&mixture, result, statuses);
}

static struct request *first_pending(const struct mixture *mixture)
{
    struct request *request = mixture->own;
    while (request && !is_pending(request))
        request = request->next;
    return request;
}

/* Some requests advance only when tested, but none may complete before Tutti's have. */
static int test_all(const struct mixture *mixture, __typeof__(mpi.Testall) native, int *flag,
                    MPI_Status *statuses)
{
    struct request *pending = first_pending(mixture);
    MPI_Request obstacle = pending && mixture->has_others ? request_make_pending() : mpi.REQUEST_NULL;
    int result = MPI_SUCCESS;
    *flag = false;
    if (pending)
        mixture->handles[pending->index] = obstacle;
    if (!pending || mixture->has_others)
        result = native(mixture->count, mixture->handles, flag, statuses);
    put_back(mixture);
    if (obstacle != mpi.REQUEST_NULL) {
        mpi.Grequest_complete(obstacle);
        mpi.Request_free(&obstacle);
    }
    if (pending)
        note_test(pending);
    return *flag ? end_all(mixture, result, statuses) : result;
}

int completion_Testall(int count, MPI_Request *handles, int *flag, MPI_Status *statuses)
{
    struct mixture mixture;
    return take_apart(&mixture, count, handles) ? test_all(&mixture, mpi.Testall, flag, statuses)
                                                : mpi.Testall(count, handles, flag, statuses);
}

static struct request *first_active(const struct mixture *mixture)
{
    struct request *request = mixture->own;
    while (request && !request->active)
        request = request->next;
    return request;
}

/* Puts the handles back if it finds one, or if the call fails. */
static int find_any(const struct mixture *mixture, __typeof__(mpi.Testany) native, int *index, int *flag,
                    MPI_Status *status)
{
    for (struct request *request = mixture->own; request; request = request->next)
        if (request->active && !is_pending(request)) {
            put_back(mixture);
            empty(status);
            *index = request->index;
            *flag = true;
            return mixture->only_looks ? MPI_SUCCESS : end(request, &mixture->handles[*index]);
        }
    const int result = native(mixture->count, mixture->handles, index, flag, status);
    *flag = result != MPI_SUCCESS || (*flag && (*index != MPI_UNDEFINED || !first_active(mixture)));
    if (*flag)
        put_back(mixture);
    return result;
}

/* For a test that has found nothing. */
static void give_up(const struct mixture *mixture)
{
    put_back(mixture);
    if (first_active(mixture))
        note_test(first_active(mixture));
}

static int test_any(const struct mixture *mixture, __typeof__(mpi.Testany) native, int *index, int *flag,
                    MPI_Status *status)
{
    const int result = find_any(mixture, native, index, flag, status);
    if (!*flag)
        give_up(mixture);
    return result;
}

int completion_Testany(int count, MPI_Request *handles, int *index, int *flag, MPI_Status *status)
{
    struct mixture mixture;
    return take_apart(&mixture, count, handles) ? test_any(&mixture, mpi.Testany, index, flag, status)
                                                : mpi.Testany(count, handles, index, flag, status);
}

int completion_Waitany(int count, MPI_Request *handles, int *index, MPI_Status *status)
{
    struct mixture mixture;
    if (!take_apart(&mixture, count, handles))
        return mpi.Waitany(count, handles, index, status);
    struct request *active = first_active(&mixture);
    for (struct waiter waiter = {0}; active; request_idle(active, &waiter, false)) {
        int flag;
        const int result = find_any(&mixture, mpi.Testany, index, &flag, status);
        if (flag)
            return result;
    }
    const int result = mpi.Waitany(count, handles, index, status);
    put_back(&mixture);
    return result;
}

/* Puts the handles back unless `found` becomes zero. */
static int find_some(const struct mixture *mixture, __typeof__(mpi.Testsome) native, int *found, int *indices,
                     MPI_Status *statuses)
{
    int result = native(mixture->count, mixture->handles, found, indices, statuses);
    if (*found == MPI_UNDEFINED && first_active(mixture))
        *found = 0;
    struct request *request = mixture->own;
    while (request && (!request->active || is_pending(request)))
        request = request->next;
    if (*found || request)
        put_back(mixture);
    for (struct request *next; request; request = next) {
        next = request->next;
        if (!request->active || is_pending(request))
            continue;
        const int place = (*found)++;
        indices[place] = request->index;
        empty(statuses == MPI_STATUSES_IGNORE ? MPI_STATUS_IGNORE : &statuses[place]);
        result = end_among(mixture, request, result, statuses, *found, place);
    }
    return result;
}

static int test_some(const struct mixture *mixture, __typeof__(mpi.Testsome) native, int *found, int *indices,
                     MPI_Status *statuses)
{
    const int result = find_some(mixture, native, found, indices, statuses);
    if (!*found)
        give_up(mixture);
    return result;
}

int completion_Testsome(int count, MPI_Request *handles, int *found, int *indices, MPI_Status *statuses)
{
    struct mixture mixture;
    return take_apart(&mixture, count, handles) ? test_some(&mixture, mpi.Testsome, found, indices, statuses)
                                                : mpi.Testsome(count, handles, found, indices, statuses);
}

int completion_Waitsome(int count, MPI_Request *handles, int *found, int *indices, MPI_Status *statuses)
{
    struct mixture mixture;
    if (!take_apart(&mixture, count, handles))
        return mpi.Waitsome(count, handles, found, indices, statuses);
    struct request *active = first_active(&mixture);
    for (struct waiter waiter = {0}; active; request_idle(active, &waiter, false)) {
        const int result = find_some(&mixture, mpi.Testsome, found, indices, statuses);
        if (*found)
            return result;
    }
    const int result = mpi.Waitsome(count, handles, found, indices, statuses);
    put_back(&mixture);
    return result;
}

/* The calls that only look take a constant array. If this returns true, the caller frees the mixture's copy.
 */
static bool take_copy_apart(struct mixture *mixture, int count, const MPI_Request *handles)
{
    if (!request_any() || !handles || count <= 0)
        return false;
    MPI_Request *copy = malloc((size_t)count * sizeof(MPI_Request));
    if (!copy) {
        error_print("a rank is out of memory for a list of requests");
        mpi_api_abort();
    }
    if (take_apart(mixture, count, memcpy(copy, handles, (size_t)count * sizeof(MPI_Request))))
        return mixture->only_looks = true;
    free(copy);
    return false;
}

static int free_copy(const struct mixture *mixture, int result)
{
    free(mixture->handles);
    return result;
}

int completion_Request_get_status_all(int count, MPI_Request *handles, int *flag, MPI_Status *statuses)
{
    struct mixture mixture;
    return take_copy_apart(&mixture, count, handles)
               ? free_copy(&mixture, test_all(&mixture, mpi.Request_get_status_all, flag, statuses))
               : mpi.Request_get_status_all(count, handles, flag, statuses);
}

int completion_Request_get_status_any(int count, MPI_Request *handles, int *index, int *flag,
                                      MPI_Status *status)
{
    struct mixture mixture;
    return take_copy_apart(&mixture, count, handles)
               ? free_copy(&mixture, test_any(&mixture, mpi.Request_get_status_any, index, flag, status))
               : mpi.Request_get_status_any(count, handles, index, flag, status);
}

int completion_Request_get_status_some(int count, MPI_Request *handles, int *found, int *indices,
                                       MPI_Status *statuses)
{
    struct mixture mixture;
    return take_copy_apart(&mixture, count, handles)
               ? free_copy(&mixture,
                           test_some(&mixture, mpi.Request_get_status_some, found, indices, statuses))
               : mpi.Request_get_status_some(count, handles, found, indices, statuses);
}
