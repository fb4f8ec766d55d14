/* Allreduce on numbers whose result depends on the order of operands: inexact sums, zeros of both signs and
 * NaNs with different payloads. Every rank must get the same bits, however late each one comes. Prints a
 * digest of each round's results, to compare between runs.
 *
 * usage: rounding [TIMING_SEED [SPECIAL_VALUES]] */
#include "tests/support/job.h"

#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static double draw(uint64_t bits, bool special)
{
    if (!special)
        return ldexp((double)(int32_t)bits / 3e9, (int)(bits >> 60));
    const uint64_t patterns[] = {0, (uint64_t)1 << 63, 0x7ff8000000000000 | bits >> 14, 0x3ff0000000000000};
    double value;
    memcpy(&value, &patterns[bits % LENGTH(patterns)], sizeof value);
    return value;
}

static uint64_t digest_of_allreduce(int length, bool single, MPI_Op operation, bool special)
{
    const int rank = job_rank(job_world);
    void *input = job_allocate(length, sizeof(double));
    uint64_t *output = job_allocate(length, sizeof *output), digest = 0;
    for (int i = 0; i < length; i++) {
        const double value = draw(job_hash(rank, i), special);
        if (single)
            ((float *)input)[i] = (float)value;
        else
            ((double *)input)[i] = value;
    }
    MPI_Allreduce(input, output, length, single ? MPI_FLOAT : MPI_DOUBLE, operation, job_world);
    for (int i = 0; i < length; i++)
        digest = job_hash(digest, output[i]);
    uint64_t first = digest;
    PMPI_Bcast(&first, 1, MPI_UINT64_T, 0, job_world);
    job_require(digest == first, "rank %d has other bits than rank 0: %d %s %s", rank, length,
                special ? "special" : "inexact", single ? "floats" : "doubles");
    free(input);
    free(output);
    return digest;
}

static void print_digest(uint64_t timing_seed, int kinds)
{
    static const int lengths[] = {1, 6, 203, 5001, 40001};
    MPI_Op operations[] = {MPI_SUM, MPI_PROD, MPI_MIN, MPI_MAX};
    uint64_t digest = 0, step = 0;
    for (size_t length = 0; length < LENGTH(lengths); length++)
        for (size_t operation = 0; operation < LENGTH(operations); operation++)
            for (int kind = 0; kind < kinds; kind++) {
                nanosleep(&(struct timespec){.tv_nsec = (long)(job_hash(timing_seed, step++) % 300000)},
                          NULL);
                digest = job_hash(
                    digest, digest_of_allreduce(lengths[length], kind % 2, operations[operation], kind / 2));
            }
    if (job_rank(job_world) == 0)
        printf("%016llx\n", (unsigned long long)digest);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    const uint64_t timing_seed = job_hash(job_argument(argc, argv, 1, 0), job_rank(job_world));
    const int kinds = job_argument(argc, argv, 2, 0) ? 4 : 2;
    for (int round = 0; job_start_round(round); round++)
        print_digest(timing_seed, kinds);
    return MPI_Finalize();
}
