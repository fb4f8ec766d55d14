/* Prints what a job's start costs its slowest rank, in milliseconds: the processor time before main,
 * MPI_Init, in which the runtime sets itself up, and the first collectives. */
#include "base/clock.h"

#include <mpi.h>
#include <stdio.h>
#include <time.h>

enum { BEFORE_MAIN, INIT, FIRST_CALLS, PHASE_COUNT };
enum { FIRST_CALL_COUNT = 32 };

int main(int argc, char **argv)
{
    double own[PHASE_COUNT] = {[BEFORE_MAIN] = (double)clock() / CLOCKS_PER_SEC, [INIT] = -clock_seconds()};
    MPI_Init(&argc, &argv);
    own[INIT] += clock_seconds();
    PMPI_Barrier(MPI_COMM_WORLD);
    own[FIRST_CALLS] = -clock_seconds();
    for (int call = 0; call < FIRST_CALL_COUNT; call++)
        MPI_Barrier(MPI_COMM_WORLD);
    own[FIRST_CALLS] += clock_seconds();
    int rank;
    double slowest[PHASE_COUNT];
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    PMPI_Reduce(own, slowest, PHASE_COUNT, MPI_DOUBLE, MPI_MAX, 0, MPI_COMM_WORLD);
    if (rank == 0)
        printf("%.3f %.3f %.3f\n", 1e3 * slowest[BEFORE_MAIN], 1e3 * slowest[INIT],
               1e3 * slowest[FIRST_CALLS]);
    return MPI_Finalize();
}
