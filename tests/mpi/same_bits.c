/* Floating-point sums by every reducing collective, at a communicator's first call and later, on many
 * communicators with the same ranks. Each must give the same bits every time. Prints a digest of all the
 * results, to compare between runs.
 *
 * usage: same_bits [FIXED [WIDE]]      FIXED=1 also demands the fixed tree; WIDE=1 adds long double and
 * complex products */
#include "tests/support/fixed_sum.h"
#include "tests/support/job.h"

#include <complex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { COMMUNICATORS = 20, CALLS = 10 };

static bool demands_fixed_tree;

static uint64_t digest_of(const double *values, int count)
{
    uint64_t digest = 0, bits;
    for (int index = 0; index < count; index++) {
        memcpy(&bits, &values[index], sizeof bits);
        digest = job_hash(digest, bits);
    }
    return digest;
}

static uint64_t check(const char *name, const double *sums, int count, int first, int ranks)
{
    for (int index = 0; demands_fixed_tree && index < count; index++)
        job_require(sums[index] == fixed_sum(0, ranks, (size_t)first + (size_t)index),
                    "%s of %d: element %d is not the fixed tree's", name, count, index);
    return digest_of(sums, count);
}

static uint64_t sum_all_ways(MPI_Comm communicator, int count, bool in_place)
{
    const int rank = job_rank(communicator), ranks = job_size(communicator), root = ranks - 1;
    double *input = job_allocate((size_t)count * (size_t)ranks, sizeof *input),
           *sums = job_allocate((size_t)count, sizeof *sums);
    int *counts = job_allocate((size_t)ranks, sizeof *counts);
    for (int index = 0; index < count * ranks; index++)
        input[index] = fixed_sum_operand(rank, (size_t)index), counts[index / count] = count;
    memcpy(sums, input, (size_t)count * sizeof *sums);
    MPI_Allreduce(in_place ? MPI_IN_PLACE : input, sums, count, MPI_DOUBLE, MPI_SUM, communicator);
    uint64_t digest = check("allreduce", sums, count, 0, ranks);
    MPI_Reduce(input, sums, count, MPI_DOUBLE, MPI_SUM, root, communicator);
    digest = job_hash(digest, rank == root ? check("reduce", sums, count, 0, ranks) : 0);
    MPI_Reduce_scatter_block(input, sums, count, MPI_DOUBLE, MPI_SUM, communicator);
    digest = job_hash(digest, check("reduce_scatter_block", sums, count, rank * count, ranks));
    MPI_Reduce_scatter(input, sums, counts, MPI_DOUBLE, MPI_SUM, communicator);
    digest = job_hash(digest, check("reduce_scatter", sums, count, rank * count, ranks));
    free(input);
    free(sums);
    free(counts);
    return digest;
}

static uint64_t reduce_wide_elements(MPI_Comm communicator)
{
    enum { COUNT = 50 };
    long double sums[COUNT];
    double complex products[COUNT];
    double parts[3 * COUNT];
    for (size_t index = 0; index < COUNT; index++) {
        sums[index] = fixed_sum_operand(job_rank(communicator), index) / 7.0L;
        products[index] = (double)sums[index] + I * fixed_sum_operand(job_rank(communicator), index + COUNT);
    }
    MPI_Allreduce(MPI_IN_PLACE, sums, COUNT, MPI_LONG_DOUBLE, MPI_SUM, communicator);
    MPI_Allreduce(MPI_IN_PLACE, products, COUNT, MPI_C_DOUBLE_COMPLEX, MPI_PROD, communicator);
    for (size_t index = 0; index < COUNT; index++) {
        parts[3 * index] = (double)(sums[index] - (double)sums[index]);
        parts[3 * index + 1] = creal(products[index]), parts[3 * index + 2] = cimag(products[index]);
    }
    return digest_of(parts, 3 * COUNT);
}

static uint64_t sum_everywhere(int count)
{
    MPI_Comm communicators[COMMUNICATORS];
    const uint64_t first = sum_all_ways(job_world, count, false);
    for (int index = 0; index < COMMUNICATORS; index++) {
        MPI_Comm_split(job_world, 0, 0, &communicators[index]);
        for (int call = 0; call < (index == 0 ? CALLS : 1); call++)
            job_require(sum_all_ways(communicators[index], count, call % 2) == first,
                        "call %d on communicator %d gives other bits for %d elements", call, index, count);
    }
    for (int index = 0; index < COMMUNICATORS; index++)
        MPI_Comm_free(&communicators[index]);
    return first;
}

int main(int argc, char **argv)
{
    static const int counts[] = {3, 150, 3000};
    MPI_Init(&argc, &argv);
    demands_fixed_tree = job_argument(argc, argv, 1, 0);
    for (int round = 0; job_start_round(round); round++) {
        uint64_t digest = job_argument(argc, argv, 2, 0) ? reduce_wide_elements(job_world) : 0;
        for (size_t index = 0; index < LENGTH(counts); index++)
            digest = job_hash(digest, sum_everywhere(counts[index]));
        PMPI_Allreduce(MPI_IN_PLACE, &digest, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
        if (job_rank(MPI_COMM_WORLD) == 0)
            printf("%016llx\n", (unsigned long long)digest);
    }
    return MPI_Finalize();
}
