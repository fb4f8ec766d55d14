/* A plain MPI program that knows nothing of Tutti. It times some common collectives, and
 * prints a line for each: the name, the bytes, the median microseconds a call, and a checksum of
 * what all ranks received. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { BATCHES = 41, CALLS_A_BATCH = 20, SMALL_COUNT = 1, MEDIUM_COUNT = 512, LARGE_COUNT = 32768 };

static int rank, ranks;
static double *input, *output;

static void allreduce(int count)
{
    MPI_Allreduce(input, output, count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

static void bcast(int count)
{
    MPI_Bcast(rank == 0 ? input : output, count, MPI_DOUBLE, 0, MPI_COMM_WORLD);
}

static void allgather(int count)
{
    MPI_Allgather(input, count, MPI_DOUBLE, output, count, MPI_DOUBLE, MPI_COMM_WORLD);
}

static void alltoall(int count)
{
    MPI_Alltoall(input, count, MPI_DOUBLE, output, count, MPI_DOUBLE, MPI_COMM_WORLD);
}

static int compare(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Whole numbers, so that sums are exact in any order. */
static void write_buffers(int count, int batch)
{
    for (long index = 0; index < (long)count * ranks; index++) {
        input[index] = (double)((index + rank + batch) % 100);
        output[index] = 0;
    }
}

static void measure(const char *name, void (*collective)(int), int count)
{
    double seconds[BATCHES], checksum = 0;
    for (int batch = 0; batch < BATCHES; batch++) {
        write_buffers(count, batch);
        MPI_Barrier(MPI_COMM_WORLD);
        const double start = MPI_Wtime();
        for (int call = 0; call < CALLS_A_BATCH; call++)
            collective(count);
        seconds[batch] = (MPI_Wtime() - start) / CALLS_A_BATCH;
        for (long index = 0; index < (long)count * ranks; index++)
            checksum += output[index] * (double)(index % 7 + 1);
    }
    MPI_Allreduce(MPI_IN_PLACE, seconds, BATCHES, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    MPI_Allreduce(MPI_IN_PLACE, &checksum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    qsort(seconds, BATCHES, sizeof *seconds, compare);
    if (rank == 0)
        printf("%s %zu %.3f %.0f\n", name, count * sizeof *input, seconds[BATCHES / 2] * 1e6, checksum);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    input = calloc((size_t)LARGE_COUNT * ranks, sizeof *input);
    output = calloc((size_t)LARGE_COUNT * ranks, sizeof *output);
    if (!input || !output)
        return MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);

    const int counts[] = {SMALL_COUNT, MEDIUM_COUNT, LARGE_COUNT};
    for (size_t size = 0; size < sizeof counts / sizeof *counts; size++) {
        measure("allreduce", allreduce, counts[size]);
        measure("bcast", bcast, counts[size]);
        measure("allgather", allgather, counts[size]);
        measure("alltoall", alltoall, counts[size]);
    }
    free(input);
    free(output);
    MPI_Finalize();
    return EXIT_SUCCESS;
}
