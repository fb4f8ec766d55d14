/* Makes 20 allreduces by the MPI_ name and 10 barriers by the PMPI_ name, on communicators that it makes and
 * frees by their PMPI_ names. With an argument it also writes that file, for which the MPI has collectives.
 */
#include <mpi.h>
#include <stdlib.h>

static int sum_is_wrong(MPI_Comm communicator)
{
    int ranks, total = 1;
    MPI_Comm_size(communicator, &ranks);
    MPI_Allreduce(MPI_IN_PLACE, &total, 1, MPI_INT, MPI_SUM, communicator);
    return total != ranks;
}

int main(int argc, char **argv)
{
    int rank, wrong = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int round = 0; round < 10; round++) {
        MPI_Comm copy;
        PMPI_Comm_dup(MPI_COMM_WORLD, &copy);
        wrong += sum_is_wrong(copy) + sum_is_wrong(MPI_COMM_WORLD);
        PMPI_Barrier(copy);
        PMPI_Comm_free(&copy);
    }
    if (argc > 1) {
        MPI_File file;
        wrong +=
            MPI_File_open(MPI_COMM_WORLD, argv[1], MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file) ||
            MPI_File_write_at_all(file, rank, "x", 1, MPI_CHAR, MPI_STATUS_IGNORE) || MPI_File_close(&file);
    }
    MPI_Finalize();
    return wrong ? EXIT_FAILURE : EXIT_SUCCESS;
}
