/* One rank starts MPI_Comm_idup before collectives on another communicator, and the others only after them.
 * With an argument, the world has had a collective first. */
#include "tests/support/job.h"

static void add_up(MPI_Comm communicator, int calls)
{
    for (int call = 0; call < calls; call++) {
        int sum = 0;
        MPI_Allreduce(&call, &sum, 1, MPI_INT, MPI_SUM, communicator);
        job_require(sum == call * job_size(communicator), "allreduce %d gave %d", call, sum);
    }
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    const int rank = job_rank(MPI_COMM_WORLD);
    MPI_Comm other, copy;
    MPI_Request request;
    add_up(MPI_COMM_WORLD, argc - 1);
    MPI_Comm_split(MPI_COMM_WORLD, 0, rank, &other);
    if (rank == 0)
        MPI_Comm_idup(MPI_COMM_WORLD, &copy, &request);
    add_up(other, 20);
    if (rank != 0)
        MPI_Comm_idup(MPI_COMM_WORLD, &copy, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    add_up(copy, 20);
    add_up(other, 100);
    return MPI_Finalize();
}
