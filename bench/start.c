/* Prints what a job's start costs its slowest rank, in milliseconds: the processor time before main, the
 * first collective, in which the runtime loads its table, and the next ones, in which it sets the
 * communicator up. */
#include "base/clock.h"

#include <mpi.h>
#include <stdio.h>
#include <time.h>

enum { BEFORE_MAIN, FIRST_CALL, NEXT_CALLS, PHASE_COUNT };
enum { NEXT_CALL_COUNT = 32 };

static double time_barriers(int count)
{
    PMPI_Barrier(MPI_COMM_WORLD);
    const double start = clock_seconds();
    for (int call = 0; call < count; call++)
        MPI_Barrier(MPI_COMM_WORLD);
    return 1e3 * (clock_seconds() - start);
}

int main(int argc, char **argv)
{
    double own[PHASE_COUNT] = {[BEFORE_MAIN] = 1e3 * (double)clock() / CLOCKS_PER_SEC}, slowest[PHASE_COUNT];
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    own[FIRST_CALL] = time_barriers(1);
    own[NEXT_CALLS] = time_barriers(NEXT_CALL_COUNT);
    PMPI_Reduce(own, slowest, PHASE_COUNT, MPI_DOUBLE, MPI_MAX, 0, MPI_COMM_WORLD);
    if (rank == 0)
        printf("%.3f %.3f %.3f\n", slowest[BEFORE_MAIN], slowest[FIRST_CALL], slowest[NEXT_CALLS]);
    return MPI_Finalize();
}
