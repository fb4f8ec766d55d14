/* Under preload/faults.c: fails the Nth watched call of a new communicator's first collective, for every N,
 * on each rank in turn. Every collective must still be right afterwards. Prints how many faults it caused. */
#include "tests/support/trial.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>

static long (*faults_restart)(long number);

static long set_up_with_fault(int victim, long number)
{
    MPI_Comm communicator;
    MPI_Comm_dup(MPI_COMM_WORLD, &communicator);
    faults_restart(job_rank(communicator) == victim ? number : LONG_MAX);
    /* An empty call sets the communicator up, and needs no memory of its own. */
    MPI_Bcast(NULL, 0, MPI_INT, 0, communicator);
    long failures = faults_restart(LONG_MAX);
    trial_exercise(communicator, 6);
    MPI_Comm_free(&communicator);
    PMPI_Bcast(&failures, 1, MPI_LONG, victim, MPI_COMM_WORLD);
    return failures;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    faults_restart = dlsym(RTLD_DEFAULT, "faults_restart");
    job_require(faults_restart, "preload faults.so");
    set_up_with_fault(0, LONG_MAX);
    long faults = 0;
    for (int victim = 0; victim < job_size(MPI_COMM_WORLD); victim++)
        for (long number = 1; set_up_with_fault(victim, number) > 0; number++)
            faults++;
    if (job_rank(MPI_COMM_WORLD) == 0)
        printf("%ld\n", faults);
    return MPI_Finalize();
}
