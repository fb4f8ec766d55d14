/* Calls with an invalid argument on every rank. Prints for each the class that it returned and what the
 * communicator's handler saw, to compare with a run on the MPI alone. */
#include "tests/support/trial.h"

#include <stdio.h>

static MPI_Comm communicator;
static int handler_calls, foreign_calls;

static void handler(MPI_Comm *failed, int *code, ...)
{
    (void)code;
    ++*(*failed == communicator ? &handler_calls : &foreign_calls);
}

static void report(const char *call, int code)
{
    int class;
    MPI_Error_class(code, &class);
    if (job_rank(MPI_COMM_WORLD) == 0)
        printf("%s: class %d, handled %d here and %d elsewhere\n", call, class, handler_calls, foreign_calls);
    fflush(stdout);
    handler_calls = foreign_calls = 0;
}

#define TRY(call) report(#call, call)

static int in[64], out[64];
static const int ones[8] = {1, 1, 1, 1, 1, 1, 1, 1}, places[8] = {0, 1, 2, 3, 4, 5, 6, 7};
static const int negative[8] = {-1, -1, -1, -1, -1, -1, -1, -1};

static void try_data(int count, const int *counts, MPI_Datatype type)
{
    TRY(MPI_Bcast(out, count, type, 0, communicator));
    TRY(MPI_Allgather(in, count, type, out, 1, MPI_INT, communicator));
    TRY(MPI_Alltoall(in, count, type, out, 1, MPI_INT, communicator));
    TRY(MPI_Alltoall(in, 1, MPI_INT, out, count, type, communicator));
    TRY(MPI_Alltoall(in, count, type, out, count, type, communicator));
    TRY(MPI_Gather(in, count, type, out, 1, MPI_INT, 0, communicator));
    TRY(MPI_Scatter(in, 1, MPI_INT, out, count, type, 0, communicator));
    TRY(MPI_Allgatherv(in, count, type, out, ones, places, MPI_INT, communicator));
    TRY(MPI_Gatherv(in, count, type, out, ones, places, MPI_INT, 0, communicator));
    TRY(MPI_Scatterv(in, ones, places, MPI_INT, out, count, type, 0, communicator));
    TRY(MPI_Alltoallv(in, counts, places, type, out, ones, places, MPI_INT, communicator));
    TRY(MPI_Alltoallv(in, ones, places, MPI_INT, out, counts, places, type, communicator));
}

static void try_root(int root, int count)
{
    TRY(MPI_Bcast(out, count, MPI_INT, root, communicator));
    TRY(MPI_Reduce(in, out, count, MPI_INT, MPI_SUM, root, communicator));
    TRY(MPI_Gather(in, count, MPI_INT, out, count, MPI_INT, root, communicator));
    TRY(MPI_Scatter(in, count, MPI_INT, out, count, MPI_INT, root, communicator));
    TRY(MPI_Gatherv(in, 1, MPI_INT, out, ones, places, MPI_INT, root, communicator));
    TRY(MPI_Scatterv(in, ones, places, MPI_INT, out, 1, MPI_INT, root, communicator));
}

static void try_reductions(int count, const int *counts, MPI_Datatype type, MPI_Op operation)
{
    TRY(MPI_Reduce(in, out, count, type, operation, 0, communicator));
    TRY(MPI_Allreduce(in, out, count, type, operation, communicator));
    TRY(MPI_Reduce_scatter_block(in, out, count, type, operation, communicator));
    TRY(MPI_Reduce_scatter(in, out, counts, type, operation, communicator));
}

static void try_buffers(void)
{
    TRY(MPI_Allreduce(out, out, 4, MPI_INT, MPI_SUM, communicator));
    TRY(MPI_Allreduce(in, MPI_IN_PLACE, 1, MPI_INT, MPI_SUM, communicator));
    TRY(MPI_Allgather(in, 1, MPI_INT, MPI_IN_PLACE, 1, MPI_INT, communicator));
    TRY(MPI_Alltoall(in, 1, MPI_INT, MPI_IN_PLACE, 1, MPI_INT, communicator));
    TRY(MPI_Reduce_scatter_block(in, MPI_IN_PLACE, 1, MPI_INT, MPI_SUM, communicator));
#ifdef OPEN_MPI
    TRY(MPI_Bcast(MPI_IN_PLACE, 1, MPI_INT, 0, communicator));
    TRY(MPI_Alltoallv(in, NULL, NULL, MPI_INT, out, NULL, NULL, MPI_INT, communicator));
    TRY(MPI_Reduce_scatter(in, out, NULL, MPI_INT, MPI_SUM, communicator));
#else
    TRY(MPI_Bcast(NULL, 1, MPI_INT, 0, communicator));
    TRY(MPI_Allreduce(NULL, out, 1, MPI_INT, MPI_SUM, communicator));
    TRY(MPI_Allgather(in, 1, MPI_INT, NULL, 1, MPI_INT, communicator));
    TRY(MPI_Alltoall(out, 1, MPI_INT, out, 1, MPI_INT, communicator));
    TRY(MPI_Allgather(out + job_rank(communicator), 1, MPI_INT, out, 1, MPI_INT, communicator));
    TRY(MPI_Alltoallv(NULL, ones, places, MPI_INT, out, ones, places, MPI_INT, communicator));
    TRY(MPI_Allgatherv(in, 1, MPI_INT, out, negative, places, MPI_INT, communicator));
#endif
}

static void try_all(void)
{
    MPI_Datatype uncommitted;
    MPI_Type_contiguous(1, MPI_INT, &uncommitted);
    try_data(-1, negative, MPI_INT);
    try_data(1, ones, MPI_DATATYPE_NULL);
    try_data(1, ones, uncommitted);
    TRY(MPI_Bcast(out, 1, MPI_INT, 0, MPI_COMM_NULL));
    TRY(MPI_Allreduce(in, out, 1, MPI_INT, MPI_SUM, MPI_COMM_NULL));
    TRY(MPI_Barrier(MPI_COMM_NULL));
    try_root(job_size(communicator), 1);
    try_root(-9, 0);
    try_reductions(1, ones, MPI_INT, MPI_OP_NULL);
    try_reductions(1, ones, MPI_INT, MPI_MAXLOC);
    try_reductions(1, ones, MPI_DOUBLE, MPI_BAND);
    try_reductions(1, ones, MPI_C_BOOL, MPI_SUM);
    try_reductions(1, ones, MPI_DATATYPE_NULL, MPI_SUM);
#ifdef OPEN_MPI
    /* MPICH 4.0.2 crashes on these. */
    try_reductions(-1, negative, MPI_INT, MPI_SUM);
#endif
    try_buffers();
    MPI_Type_free(&uncommitted);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    job_require(job_size(MPI_COMM_WORLD) <= (int)LENGTH(ones), "too many ranks");
    MPI_Errhandler counting;
    MPI_Comm_create_errhandler(handler, &counting);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, counting);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, counting);
    MPI_Errhandler_free(&counting);
    MPI_Comm_dup(MPI_COMM_WORLD, &communicator);
    /* On a new communicator and on a used one, which must still work afterwards. */
    for (int round = 0; round < 2; round++) {
        try_all();
        trial_exercise(communicator, 6);
    }
    MPI_Comm_free(&communicator);
    return MPI_Finalize();
}
