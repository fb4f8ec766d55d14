/* A collective with a spawned process, which does not inherit its parent's preload.  */
#include "tests/support/job.h"

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm bridge, merged;
    MPI_Comm_get_parent(&bridge);
    const int is_child = bridge != MPI_COMM_NULL;
    if (!is_child)
        MPI_Comm_spawn(argv[0], MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &bridge,
                       MPI_ERRCODES_IGNORE);
    MPI_Intercomm_merge(bridge, is_child, &merged);
    int one = 1, sum = 0;
    MPI_Allreduce(&one, &sum, 1, MPI_INT, MPI_SUM, merged);
    job_require(sum == job_size(merged), "allreduce gave %d", sum);
    MPI_Comm_free(&merged);
    MPI_Comm_disconnect(&bridge);
    return MPI_Finalize();
}
