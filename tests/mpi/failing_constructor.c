/* Under preload/faults.c: on rank 1, fails the Nth watched call of a constructor for a new group of ranks, or
 * of that communicator's first collective. If the job is still running then, every collective must be right.
 *
 * usage: failing_constructor N */
#include "tests/support/trial.h"

#include <dlfcn.h>
#include <limits.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    long (*faults_restart)(long number) = dlsym(RTLD_DEFAULT, "faults_restart");
    job_require(faults_restart, "preload faults.so");
    const int rank = job_rank(MPI_COMM_WORLD);
    MPI_Comm communicator;
    faults_restart(rank == 1 ? job_argument(argc, argv, 1, 1) : LONG_MAX);
    MPI_Comm_split(MPI_COMM_WORLD, rank / 2, -rank, &communicator);
    MPI_Barrier(communicator);
    faults_restart(LONG_MAX);
    trial_exercise(communicator, 6);
    MPI_Comm_free(&communicator);
    return MPI_Finalize();
}
