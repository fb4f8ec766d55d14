/* A benchmark: rounds of duplicate, one allreduce, free, through MPI_Allreduce against the MPI's own. Batches
 * of the two alternate, and the slowest rank's time counts. Prints the median times and their ratio.
 *
 * usage: duplicate_speed [ROUNDS] */
#include "tests/support/job.h"

#include <stdio.h>
#include <stdlib.h>

enum { BATCHES = 250 };

static double time_batch(MPI_Comm parent, long rounds, __typeof__(PMPI_Allreduce) *allreduce)
{
    PMPI_Barrier(MPI_COMM_WORLD);
    double seconds = -MPI_Wtime();
    for (long round = 0; round < rounds; round++) {
        MPI_Comm copy;
        int one = 1, sum;
        MPI_Comm_dup(parent, &copy);
        allreduce(&one, &sum, 1, MPI_INT, MPI_SUM, copy);
        MPI_Comm_free(&copy);
    }
    seconds += MPI_Wtime();
    PMPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return seconds / (double)rounds;
}

static int compare(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double *seconds)
{
    qsort(seconds, BATCHES, sizeof *seconds, compare);
    return seconds[BATCHES / 2];
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    const long rounds = job_argument(argc, argv, 1, 5000) / BATCHES;
    /* The world's duplicates inherit whatever a preloaded library hangs on it, at a cost. */
    MPI_Comm untouched;
    MPI_Comm_split(MPI_COMM_WORLD, 0, 0, &untouched);
    double own[BATCHES], preloaded[BATCHES];
    for (int batch = 0; batch < BATCHES; batch++) {
        own[batch] = time_batch(untouched, rounds, PMPI_Allreduce);
        preloaded[batch] = time_batch(MPI_COMM_WORLD, rounds, MPI_Allreduce);
    }
    if (job_rank(MPI_COMM_WORLD) == 0)
        printf("native %.2f us, preloaded %.2f us, ratio %.2f\n", median(own) * 1e6, median(preloaded) * 1e6,
               median(preloaded) / median(own));
    MPI_Comm_free(&untouched);
    return MPI_Finalize();
}
