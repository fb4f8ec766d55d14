/* Times device buffers under Tutti against copy, call, copy: whole buffers through pinned host memory, around
 * the MPI's own call. The two take turns; a time is the median, over the turns, of the slowest rank's.
 * For "bus", tutti_send races one copy from the device to pinned memory, so the speed-up is its share of the
 * PCIe rate.
 *
 * usage: speed [SMALLEST_BYTES [LARGEST_BYTES]]     a peer's block; sizes go up fourfold */
#include "include/tutti.h"
#include "tests/gpu/support/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WARM_UP_TURNS = 10, TURNS = 21 };

enum pattern { SEND, BUS, ALLTOALL, SCATTER, GATHER, BCAST, ALLGATHER, ALLREDUCE, PATTERN_COUNT };

static const char *const names[PATTERN_COUNT] = {"send",   "bus",   "alltoall",  "scatter",
                                                 "gather", "bcast", "allgather", "allreduce"};

static int rank, ranks;
static char *device[2], *host[2]; /* input and output */

static size_t input_blocks(enum pattern pattern)
{
    if (pattern == SEND || pattern == BCAST || pattern == SCATTER)
        return rank != 0 ? 0 : pattern == SCATTER ? (size_t)ranks : 1;
    return pattern == ALLTOALL ? (size_t)ranks : 1;
}

static size_t output_blocks(enum pattern pattern)
{
    if (pattern == SEND || pattern == BCAST)
        return pattern == SEND ? rank == 1 : rank != 0;
    return pattern == SCATTER || pattern == ALLREDUCE ? 1
           : pattern != GATHER || rank == 0           ? (size_t)ranks
                                                      : 0;
}

static void call(enum pattern pattern, bool tutti, int count)
{
    char *in = tutti ? device[0] : host[0], *out = tutti ? device[1] : host[1];
    MPI_Comm world = MPI_COMM_WORLD;
    if (pattern == SEND && rank == 0)
        (tutti ? tutti_send : PMPI_Send)(in, count, MPI_UNSIGNED, 1, 0, world);
    else if (pattern == SEND && rank == 1)
        (tutti ? tutti_recv : PMPI_Recv)(out, count, MPI_UNSIGNED, 0, 0, world, MPI_STATUS_IGNORE);
    else if (pattern == ALLTOALL)
        (tutti ? MPI_Alltoall : PMPI_Alltoall)(in, count, MPI_UNSIGNED, out, count, MPI_UNSIGNED, world);
    else if (pattern == SCATTER)
        (tutti ? MPI_Scatter : PMPI_Scatter)(in, count, MPI_UNSIGNED, out, count, MPI_UNSIGNED, 0, world);
    else if (pattern == GATHER)
        (tutti ? MPI_Gather : PMPI_Gather)(in, count, MPI_UNSIGNED, out, count, MPI_UNSIGNED, 0, world);
    else if (pattern == BCAST)
        (tutti ? MPI_Bcast : PMPI_Bcast)(rank == 0 ? in : out, count, MPI_UNSIGNED, 0, world);
    else if (pattern == ALLGATHER)
        (tutti ? MPI_Allgather : PMPI_Allgather)(in, count, MPI_UNSIGNED, out, count, MPI_UNSIGNED, world);
    else if (pattern == ALLREDUCE)
        (tutti ? MPI_Allreduce : PMPI_Allreduce)(in, out, count, MPI_UNSIGNED, MPI_SUM, world);
}

static double time_call(enum pattern pattern, bool tutti, size_t bytes)
{
    const bool only_copies = pattern == BUS && !tutti;
    pattern = pattern == BUS ? SEND : pattern;
    PMPI_Barrier(MPI_COMM_WORLD);
    const double start = MPI_Wtime();
    if (!tutti)
        memory_copy(host[0], device[0], input_blocks(pattern) * bytes);
    if (!only_copies)
        call(pattern, tutti, (int)(bytes / sizeof(unsigned)));
    if (!tutti && !only_copies)
        memory_copy(device[1], host[1], output_blocks(pattern) * bytes);
    double seconds = MPI_Wtime() - start;
    PMPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return seconds;
}

static void check(enum pattern pattern, size_t bytes)
{
    const size_t output_bytes = output_blocks(pattern) * bytes;
    memory_fill(device[0], input_blocks(pattern) * bytes, bytes + (uint64_t)rank);
    time_call(pattern, false, bytes);
    memory_fill(device[1], output_bytes, 0);
    time_call(pattern, true, bytes);
    memory_copy(host[0], device[1], output_bytes);
    job_require(memcmp(host[0], host[1], output_bytes) == 0, "%s of %zu bytes is wrong", names[pattern],
                bytes);
}

static int compare_seconds(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void measure(enum pattern pattern, size_t bytes)
{
    double seconds[2][TURNS];
    for (int turn = -WARM_UP_TURNS; turn < TURNS; turn++)
        for (int tutti = 0; tutti < 2; tutti++)
            seconds[tutti][turn < 0 ? 0 : turn] = time_call(pattern, tutti, bytes);
    check(pattern == BUS ? SEND : pattern, bytes);
    qsort(seconds[0], TURNS, sizeof(double), compare_seconds);
    qsort(seconds[1], TURNS, sizeof(double), compare_seconds);
    const double baseline = seconds[0][TURNS / 2], ours = seconds[1][TURNS / 2];
    if (rank == 0)
        printf("%-10s %9zu %11.1f %9.1f %8.2f\n", names[pattern], bytes, 1e6 * baseline, 1e6 * ours,
               baseline / ours);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    setlinebuf(stdout);
    rank = job_rank(MPI_COMM_WORLD);
    ranks = job_size(MPI_COMM_WORLD);
    const size_t smallest = (size_t)job_argument(argc, argv, 1, 64 << 10);
    const size_t largest = (size_t)job_argument(argc, argv, 2, 64 << 20), capacity = largest * (size_t)ranks;
    job_require(ranks > 1 && smallest >= sizeof(unsigned), "needs two ranks, and sizes from 4 bytes");
    for (int side = 0; side < 2; side++) {
        device[side] = memory_allocate(ON_DEVICE, capacity);
        host[side] = memory_allocate_pinned(capacity);
    }
    if (rank == 0)
        printf("# pattern      bytes baseline_us  tutti_us  speedup\n");
    for (enum pattern pattern = 0; pattern < PATTERN_COUNT; pattern++)
        for (size_t bytes = smallest; bytes <= largest; bytes *= 4)
            measure(pattern, bytes);
    return MPI_Finalize();
}
