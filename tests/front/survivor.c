/* Under an MPI's fault tolerance, rank 1 dies, and rank 0 prints the error that its next allreduce returns.
 */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    int rank, length, status = MPI_SUCCESS;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    for (int round = 0; round < 10 && status == MPI_SUCCESS; round++) {
        int total = 1;
        if (rank == 1 && round == 5)
            raise(SIGKILL);
        status = MPI_Allreduce(MPI_IN_PLACE, &total, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    }
    char text[MPI_MAX_ERROR_STRING];
    MPI_Error_string(status, text, &length);
    puts(text);
    fflush(stdout);
    return MPI_Finalize();
}
