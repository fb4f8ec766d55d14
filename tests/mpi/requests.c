/* Non-blocking and persistent collectives among other requests, in every order that MPI allows.
 *
 * usage: requests [CASE...] */
#include "tests/support/job.h"

#include <stdlib.h>
#include <string.h>

// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it knows only waits for one request, or for all
#define WORLD MPI_COMM_WORLD
enum { SHORT = 3, LONG = 100000 };

static int rank, ranks;

static long *count_up(long first, int count)
{
    long *values = job_allocate((size_t)count, sizeof *values);
    for (int index = 0; index < count; index++)
        values[index] = first + index;
    return values;
}

/* For a sum of count_up(rank + salt) over all ranks. Frees it. */
static void check_sum(long *sums, long salt, int count)
{
    for (int index = 0; index < count; index++)
        job_require(sums[index] == (salt + index) * ranks + (long)ranks * (ranks - 1) / 2,
                    "sum %ld is wrong at %d", salt, index);
    free(sums);
}

static long *start_sum(long salt, int count, MPI_Comm communicator, MPI_Request *request)
{
    long *sums = count_up(rank + salt, count);
    MPI_Iallreduce(MPI_IN_PLACE, sums, count, MPI_LONG, MPI_SUM, communicator, request);
    return sums;
}

static void set_up(void)
{
    rank = job_rank(WORLD);
    ranks = job_size(WORLD);
}

/* Each rank but the last sits in a receive until the next has finished all its collectives. */
static void wait_in_turn(int count, MPI_Request *requests)
{
    if (rank + 1 < ranks)
        MPI_Recv(NULL, 0, MPI_BYTE, rank + 1, 0, WORLD, MPI_STATUS_IGNORE);
    for (int index = count - 1; index >= 0; index--)
        MPI_Wait(&requests[index], MPI_STATUS_IGNORE);
    if (rank > 0)
        MPI_Send(NULL, 0, MPI_BYTE, rank - 1, 0, WORLD);
}

static void sums_in_turn(int calls, int count)
{
    MPI_Request *requests = job_allocate((size_t)calls, sizeof(MPI_Request));
    long **sums = job_allocate((size_t)calls, sizeof *sums);
    for (int call = 0; call < calls; call++)
        sums[call] = start_sum(call, count, WORLD, &requests[call]);
    wait_in_turn(calls, requests);
    for (int call = 0; call < calls; call++)
        check_sum(sums[call], call, count);
    free(sums);
    free(requests);
}

static void exchange_in_turn(int count)
{
    int *counts = job_allocate(2 * (size_t)ranks, sizeof *counts), *starts = counts + ranks;
    long *input = count_up((long)rank * ranks * count, ranks * count), *output = count_up(0, ranks * count);
    for (int peer = 0; peer < ranks; peer++)
        counts[peer] = count, starts[peer] = peer * count;
    MPI_Request request;
    MPI_Ialltoallv(input, counts, starts, MPI_LONG, output, counts, starts, MPI_LONG, WORLD, &request);
    wait_in_turn(1, &request);
    for (int index = 0; index < ranks * count; index++)
        job_require(output[index] == ((long)(index / count) * ranks + rank) * count + index % count,
                    "the exchange is wrong");
    free(input);
    free(output);
    free(counts);
}

static void in_a_receive(void)
{
    set_up();
    sums_in_turn(1, SHORT);
    sums_in_turn(1, LONG);
    sums_in_turn(200, SHORT);
    sums_in_turn(15, LONG);
    exchange_in_turn(SHORT);
    exchange_in_turn(LONG);
}

enum way { WAITALL, WAITANY, WAITSOME, TESTALL, TESTANY, TESTSOME, TEST_EACH, STATUS_FIRST, WAY_COUNT };
enum { MIXED = 6, RECEIVE_AT = 1, TAG = 5 };

/* Returns how many it has completed, and their indices and statuses, or MPI_UNDEFINED if none was active. */
static int complete_some(enum way way, MPI_Request *requests, int *indices, MPI_Status *statuses)
{
    int flag = true, count = 0;
    if (way == WAITANY || way == TESTANY) {
        (void)(way == WAITANY ? MPI_Waitany(MIXED, requests, indices, statuses)
                              : MPI_Testany(MIXED, requests, indices, &flag, statuses));
        return !flag ? 0 : *indices == MPI_UNDEFINED ? MPI_UNDEFINED : 1;
    }
    if (way == WAITSOME || way == TESTSOME) {
        (way == WAITSOME ? MPI_Waitsome : MPI_Testsome)(MIXED, requests, &count, indices, statuses);
        return count;
    }
    bool is_active[MIXED], any = false;
    for (int index = 0; index < MIXED; index++)
        any |= is_active[index] = requests[index] != MPI_REQUEST_NULL;
    if (way == WAITALL || way == TESTALL)
        (void)(way == WAITALL ? MPI_Waitall(MIXED, requests, statuses)
                              : MPI_Testall(MIXED, requests, &flag, statuses));
    for (int index = 0; index < MIXED; index++) {
        if (way == STATUS_FIRST)
            MPI_Request_get_status(requests[index], &flag, &statuses[index]);
        if (way == TEST_EACH || (way == STATUS_FIRST && flag))
            MPI_Test(&requests[index], &flag, &statuses[index]);
        job_require(!is_active[index] || flag == (requests[index] == MPI_REQUEST_NULL),
                    "way %d: a flag and a handle disagree", way);
        if (is_active[index] && flag)
            statuses[count] = statuses[index], indices[count++] = index;
    }
    return any ? count : MPI_UNDEFINED;
}

static void mixed(void)
{
    set_up();
    for (int round = 0; round < 4 * WAY_COUNT; round++) {
        MPI_Request requests[MIXED] = {[3] = MPI_REQUEST_NULL};
        MPI_Status statuses[MIXED];
        int got = -1, indices[MIXED], completed = 0;
        const int count = round / WAY_COUNT % 2 ? LONG / 10 : SHORT, left = (rank + ranks - 1) % ranks;
        long *first = start_sum(round, count, WORLD, &requests[0]);
        MPI_Irecv(&got, 1, MPI_INT, left, TAG, WORLD, &requests[RECEIVE_AT]);
        MPI_Ibarrier(WORLD, &requests[2]);
        MPI_Issend(&round, 1, MPI_INT, (rank + 1) % ranks, TAG, WORLD, &requests[4]);
        long *second = start_sum(-round, count, WORLD, &requests[5]);
        for (int found;
             (found = complete_some(round % WAY_COUNT, requests, indices, statuses)) != MPI_UNDEFINED;)
            for (int index = 0; index < found; index++) {
                completed += 1 << indices[index];
                job_require(indices[index] != RECEIVE_AT ||
                                (statuses[index].MPI_SOURCE == left && statuses[index].MPI_TAG == TAG),
                            "round %d: the receive's status is wrong", round);
            }
        job_require(completed == (1 << MIXED) - 1 - (1 << 3) && got == round,
                    "round %d: not every request completed once", round);
        check_sum(first, round, count);
        check_sum(second, -round, count);
    }
}

/* One call stays open while many come and go, on two communicators that ranks start in opposite orders. */
static void out_of_order(void)
{
    set_up();
    MPI_Comm both[2] = {WORLD};
    MPI_Request kept, requests[2];
    MPI_Comm_dup(WORLD, &both[1]);
    long *early = start_sum(7, LONG, WORLD, &kept), *sums[2];
    for (int round = 0; round < 300; round++) {
        const int count = 1 + round * 13 % 2000;
        for (int turn = 0, which = rank % 2; turn < 2; turn++, which = !which)
            sums[which] = start_sum(round + which, count, both[which], &requests[which]);
        if (round % 50 == 0)
            MPI_Barrier(WORLD);
        for (int which = 0; which < 2; which++) {
            MPI_Wait(&requests[which], MPI_STATUS_IGNORE);
            check_sum(sums[which], round + which, count);
        }
    }
    MPI_Wait(&kept, MPI_STATUS_IGNORE);
    check_sum(early, 7, LONG);
    MPI_Comm_free(&both[1]);
}

static void running_ahead(void)
{
    set_up();
    for (int round = 0; round < 400; round++) {
        const int count = round < 380 ? SHORT : LONG;
        long *values = count_up(rank ? 0 : round, count);
        MPI_Request request;
        MPI_Ibcast(values, count, MPI_LONG, 0, WORLD, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        job_require(values[0] == round && values[count - 1] == round + count - 1, "broadcast %d is wrong",
                    round);
        free(values);
    }
}

static MPI_Datatype expected_type;

static void add_alternate(void *from, void *to, int *count, MPI_Datatype *type)
{
    job_require(*type == expected_type, "the operation got another datatype");
    for (int index = 0; index < 2 * *count; index += 2)
        ((long *)to)[index] += ((long *)from)[index];
}

static void freed_meanwhile(void)
{
    set_up();
    for (int round = 0; round < 40; round++) {
        MPI_Comm duplicate;
        MPI_Datatype alternate, other;
        MPI_Op op;
        MPI_Request request;
        long input[4] = {rank, -1, round, -1}, output[4] = {0, -2, 0, -2};
        MPI_Comm_dup(WORLD, &duplicate);
        MPI_Type_create_resized(MPI_LONG, 0, 2 * sizeof(long), &alternate);
        MPI_Type_commit(&alternate);
        MPI_Op_create(add_alternate, round % 2, &op);
        expected_type = alternate;
        MPI_Iallreduce(input, output, 2, alternate, op, duplicate, &request);
        MPI_Op_free(&op);
        MPI_Type_free(&alternate);
        MPI_Comm_free(&duplicate);
        job_require(op == MPI_OP_NULL && alternate == MPI_DATATYPE_NULL, "a freed handle is not null");
        MPI_Type_contiguous(3, MPI_INT, &other);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        MPI_Type_free(&other);
        job_require(output[0] == ranks * (ranks - 1) / 2 && output[2] == (long)round * ranks &&
                        output[1] == -2 && output[3] == -2,
                    "the sum is wrong");
    }
}

/* Ranks start them in different orders, beside the MPI's own persistent requests. */
static void persistent(void)
{
#if MPI_VERSION >= 4
    enum { SUMS = 3, ALL = SUMS + 2 };
    set_up();
    MPI_Request requests[ALL];
    MPI_Status statuses[ALL];
    long inputs[SUMS], sums[SUMS], got;
    int index, flag;
    for (int sum = 0; sum < SUMS; sum++)
        MPI_Allreduce_init(&inputs[sum], &sums[sum], 1, MPI_LONG, MPI_SUM, WORLD, MPI_INFO_NULL,
                           &requests[(sum + rank) % SUMS + 1]);
    MPI_Recv_init(&got, 1, MPI_LONG, (rank + ranks - 1) % ranks, 0, WORLD, &requests[0]);
    MPI_Send_init(inputs, 1, MPI_LONG, (rank + 1) % ranks, 0, WORLD, &requests[ALL - 1]);
    for (int round = 0; round < 50; round++) {
        MPI_Testany(ALL, requests, &index, &flag, statuses);
        job_require(flag && index == MPI_UNDEFINED, "an inactive request was taken for an active one");
        for (int sum = 0; sum < SUMS; sum++)
            inputs[sum] = (long)round * (sum + 1);
        MPI_Startall(ALL, requests);
        for (int done = 0; round % 2 && done < ALL; done++) {
            MPI_Waitany(ALL, requests, &index, statuses);
            job_require(index != MPI_UNDEFINED, "a request was lost");
        }
        MPI_Waitall(ALL, requests, statuses);
        for (int sum = 0; sum < SUMS; sum++)
            job_require(sums[sum] == inputs[sum] * ranks && got == round, "round %d is wrong", round);
    }
    for (index = 0; index < ALL; index++)
        MPI_Request_free(&requests[index]);
#endif
}

/* The root's last request is all that holds the session's set-up, and its data have yet to be read. */
static void outliving_a_session_communicator(void)
{
#if MPI_VERSION >= 4
    enum { CALLS = 24, BYTES = 1 << 16 };
    MPI_Session session;
    MPI_Group group;
    MPI_Comm communicator;
    MPI_Request requests[CALLS];
    MPI_Status statuses[CALLS];
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "requests", MPI_INFO_NULL, MPI_ERRORS_RETURN, &communicator);
    MPI_Group_free(&group);
    char *data = job_allocate(CALLS, BYTES);
    memset(data, job_rank(communicator) == 0 ? 7 : 0, (size_t)CALLS * BYTES);
    for (int call = 0; call < CALLS; call++)
        MPI_Ibcast(data + (size_t)call * BYTES, BYTES, MPI_CHAR, 0, communicator, &requests[call]);
    MPI_Comm_free(&communicator);
    if (job_rank(WORLD) == 1)
        MPI_Recv(NULL, 0, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Waitall(CALLS, requests, statuses);
    if (job_rank(WORLD) == 0)
        MPI_Send(NULL, 0, MPI_INT, 1, 0, WORLD);
    job_require(data[0] == 7 && data[CALLS * BYTES - 1] == 7, "the broadcast is wrong");
    free(data);
    MPI_Session_finalize(&session);
#endif
}
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

int main(int argc, char **argv)
{
    static const struct job_case cases[] = {
        {"in_a_receive", in_a_receive},
        {"mixed", mixed},
        {"out_of_order", out_of_order},
        {"running_ahead", running_ahead},
        {"freed_meanwhile", freed_meanwhile},
        {"persistent", persistent},
        {"outliving_a_session_communicator", outliving_a_session_communicator}};
    return job_run_cases(argc, argv, cases, LENGTH(cases));
}
