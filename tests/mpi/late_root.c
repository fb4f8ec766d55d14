/* A long reduce to a root that comes late. The other rank must not get to its end before the root begins. */
#include "tests/support/job.h"

enum { LENGTH_INTS = 4096, DONE_TAG = 1 };

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    static int input[LENGTH_INTS], output[LENGTH_INTS];
    const int rank = job_rank(MPI_COMM_WORLD);
    MPI_Reduce(input, output, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
    int done = 0;
    for (const double end = MPI_Wtime() + 0.5; rank == 0 && !done && MPI_Wtime() < end;)
        PMPI_Iprobe(1, DONE_TAG, MPI_COMM_WORLD, &done, MPI_STATUS_IGNORE);
    job_require(!done, "the whole vector was buffered at the root");
    MPI_Reduce(input, output, LENGTH_INTS, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank == 1)
        PMPI_Send(NULL, 0, MPI_INT, 0, DONE_TAG, MPI_COMM_WORLD);
    else if (rank == 0)
        PMPI_Recv(NULL, 0, MPI_INT, 1, DONE_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return MPI_Finalize();
}
