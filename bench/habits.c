/* Times the habits of real programs that a benchmark loop lacks. bench/habits compares launches with and
 * without the runtime. Prints "NAME MICROSECONDS" for each: the median over batches of the slowest rank's
 * time per repetition. It needs two ranks. */
#include "base/median.h"

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BATCHES = 21, TYPE_COUNT = 5, BUFFER_DOUBLES = 4 << 20 };

static int rank;
static double *input, *output;
static MPI_Datatype short_types[TYPE_COUNT], strided, gapless;
static MPI_Win window;

static void sum(int count, MPI_Comm communicator)
{
    MPI_Allreduce(input, output, count, MPI_DOUBLE, MPI_SUM, communicator);
}

static void split_and_call(int calls)
{
    MPI_Comm part;
    MPI_Comm_split(MPI_COMM_WORLD, 0, rank, &part);
    for (int call = 0; call < calls; call++)
        sum(1, part);
    MPI_Comm_free(&part);
}

static void first_call(int count)
{
    MPI_Comm copy;
    MPI_Comm_dup(MPI_COMM_WORLD, &copy);
    sum(count, copy);
    MPI_Comm_free(&copy);
}

/* Rank 0's send needs rank 1's progress, while that waits in the sum. */
static void send_across_sum(int count)
{
    MPI_Request request;
    if (rank == 0) {
        MPI_Send(input, count, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD);
        sum(1, MPI_COMM_WORLD);
        return;
    }
    MPI_Irecv(output + 1, count, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, &request);
    sum(1, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void accumulate_before_barrier(int accesses)
{
    for (int access = 0; rank == 0 && access < accesses; access++) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, window);
        MPI_Accumulate(input, 1, MPI_DOUBLE, 1, 0, 1, MPI_DOUBLE, MPI_SUM, window);
        MPI_Win_unlock(1, window);
    }
    MPI_Barrier(MPI_COMM_WORLD);
}

static MPI_Datatype vector(int count, int length, int stride)
{
    MPI_Datatype type;
    MPI_Type_vector(count, length, stride, MPI_DOUBLE, &type);
    MPI_Type_commit(&type);
    return type;
}

static void types_in_turn(int types)
{
    for (int index = 0; index < types; index++)
        MPI_Bcast(output, 1, short_types[index], index % 2, MPI_COMM_WORLD);
}

static void type_per_call(int count)
{
    static int root;
    MPI_Datatype type = vector(count, 1, 2);
    MPI_Bcast(output, 1, type, root ^= 1, MPI_COMM_WORLD);
    MPI_Type_free(&type);
}

static void large_type(int is_strided)
{
    MPI_Bcast(output, 1, is_strided ? strided : gapless, 0, MPI_COMM_WORLD);
}

static void exchange(int tests)
{
    MPI_Request requests[2];
    MPI_Irecv(output + 1, 1, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Isend(input, 1, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD, &requests[1]);
    for (int is_done = !tests; !is_done;)
        MPI_Test(&requests[0], &is_done, MPI_STATUS_IGNORE);
    MPI_Waitall(2, requests, (MPI_Status[2]){{0}});
}

static void exchange_across_sum(int exchanges)
{
    MPI_Request request;
    MPI_Iallreduce(input, output, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD, &request);
    while (exchanges-- > 0)
        exchange(0);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/* The ranks take turns to have twice as much to do, which a sum that overlaps well evens out. */
static void work_across_sum(int count)
{
    static int turn;
    MPI_Request request;
    MPI_Iallreduce(input, output, count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD, &request);
    const double seconds = (5e-6 + count * 2e-9) * (1 + (rank + ++turn) % 2);
    for (const double start = MPI_Wtime(); MPI_Wtime() - start < seconds;)
        continue;
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static const struct habit {
    const char *name;
    void (*run)(int argument);
    int argument, repetitions;
} habits[] = {
    {"split_0_calls", split_and_call, 0, 200},
    {"split_1_call", split_and_call, 1, 200},
    {"split_5_calls", split_and_call, 5, 200},
    {"split_20_calls", split_and_call, 20, 200},
    {"split_200_calls", split_and_call, 200, 20},
    {"first_call_8B", first_call, 1, 200},
    {"first_call_1MiB", first_call, 1 << 17, 4},
    {"send_across_sum_32KiB", send_across_sum, 4 << 10, 100},
    {"passive_rma", accumulate_before_barrier, 10, 50},
    {"five_types", types_in_turn, TYPE_COUNT, 200},
    {"type_per_call", type_per_call, 8, 500},
    {"large_strided", large_type, 1, 1},
    {"large_gapless", large_type, 0, 1},
    {"exchange_and_wait", exchange, 0, 2000},
    {"exchange_and_test", exchange, 1, 2000},
    {"exchanges_across_sum", exchange_across_sum, 100, 20},
    {"work_across_sum_8B", work_across_sum, 1, 100},
    {"work_across_sum_32KiB", work_across_sum, 4 << 10, 40},
    {"work_across_sum_1MiB", work_across_sum, 1 << 17, 4},
    {"sum_8B", NULL, 1, 2000},
    {"sum_8KiB", NULL, 1 << 10, 200},
    {"sum_1MiB", NULL, 1 << 17, 4},
};

static double time_batch(const struct habit *habit)
{
    PMPI_Barrier(MPI_COMM_WORLD);
    double seconds = -MPI_Wtime();
    for (int repetition = 0; repetition < habit->repetitions; repetition++)
        if (habit->run)
            habit->run(habit->argument);
        else
            sum(habit->argument, MPI_COMM_WORLD);
    seconds += MPI_Wtime();
    PMPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return seconds / habit->repetitions;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    static double buffers[2][BUFFER_DOUBLES], exposed[8];
    memset(buffers, 0, sizeof buffers);
    input = buffers[0], output = buffers[1];
    for (int index = 0; index < TYPE_COUNT; index++)
        short_types[index] = vector(4 + index, 1, 2);
    strided = vector(BUFFER_DOUBLES / 16, 8, 16);
    gapless = vector(BUFFER_DOUBLES / 16, 8, 8);
    MPI_Win_create(exposed, sizeof exposed, sizeof *exposed, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    for (const struct habit *habit = habits; habit < habits + sizeof habits / sizeof *habits; habit++) {
        double seconds[BATCHES];
        for (int batch = 0; batch < BATCHES; batch++)
            seconds[batch] = time_batch(habit);
        if (rank == 0)
            printf("%s %.3f\n", habit->name, 1e6 * median_above_zero(seconds, BATCHES));
    }
    for (int index = 0; index < TYPE_COUNT; index++)
        MPI_Type_free(&short_types[index]);
    MPI_Type_free(&strided);
    MPI_Type_free(&gapless);
    MPI_Win_free(&window);
    return MPI_Finalize();
}
