/* A program whose profile is known. Rank 1 comes 0.1 s late to an allreduce, and as late to a non-blocking
 * barrier. It frees their communicator only after rank 0 has freed it and gone on. */
#include "tests/support/job.h"

#include <unistd.h>

enum { LATE_MICROSECONDS = 100000, SHORT_CALLS = 1500 };

// NOLINTNEXTLINE(readability-non-const-parameter): MPI fixes the signature
static void keep_left(void *left, void *right, int *count, MPI_Datatype *type)
{
    (void)count, (void)type;
    *(double *)right = *(double *)left;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int rank, ranks;
    MPI_Comm copy;
    MPI_Request request;
    MPI_Op op;
    MPI_Comm_dup(MPI_COMM_WORLD, &copy);
    MPI_Comm_rank(copy, &rank);
    MPI_Comm_size(copy, &ranks);
    double value = 1;
    usleep(rank == 1 ? LATE_MICROSECONDS : 0);
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_SUM, copy);
    job_require(value == ranks, "the sum is wrong");
    usleep(rank == 1 ? LATE_MICROSECONDS : 0);
    MPI_Ibarrier(copy, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);

    if (rank == 1)
        MPI_Recv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Comm_free(&copy);
    job_require(copy == MPI_COMM_NULL, "the handle is still set");
    if (rank == 0)
        MPI_Send(NULL, 0, MPI_INT, 1, 0, MPI_COMM_WORLD);

    for (int call = 0; call < SHORT_CALLS; call++)
        MPI_Bcast(&value, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    MPI_Op_create(keep_left, 0, &op);
    MPI_Reduce(&value, &(double){0}, 1, MPI_DOUBLE, op, 0, MPI_COMM_WORLD);
    MPI_Op_free(&op);
    MPI_Scan(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
#if MPI_VERSION >= 4
    MPI_Barrier_init(MPI_COMM_WORLD, MPI_INFO_NULL, &request);
    for (int call = 0; call < 3; call++) {
        MPI_Start(&request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    MPI_Request_free(&request);
#endif
    return MPI_Finalize();
}
