/* The last rank makes a call that does not match the others'. No rank that depends on it may come out with
 * success: such a rank prints "succeeded".
 *
 * usage: disagreeing allreduce|reduce|allgatherv|root|skipped|barrier|absent|late [COUNT [OTHER_COUNT]] */
#include "tests/support/job.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    static int in[1 << 18], out[1 << 18];
    MPI_Init(&argc, &argv);
    MPI_Comm world = MPI_COMM_WORLD;
    const int rank = job_rank(world), last = job_size(world) - 1;
    const int count = (int)job_argument(argc, argv, rank == last ? 3 : 2, 1);
    bool depends = true;
    if (strcmp(argv[1], "reduce") == 0) {
        MPI_Reduce(in, out, count, MPI_INT, MPI_SUM, 0, world);
        depends = rank == 0;
    } else if (strcmp(argv[1], "allgatherv") == 0) {
        const int counts[] = {rank == last ? 1 : 2, rank == last ? 2 : 1, 1}, places[] = {0, 2, 4};
        MPI_Allgatherv(in, counts[rank], MPI_INT, out, counts, places, MPI_INT, world);
    } else if (strcmp(argv[1], "root") == 0) {
        MPI_Bcast(out, count, MPI_INT, rank == last ? 0 : last, world);
    } else if (strcmp(argv[1], "skipped") == 0) {
        for (int own = rank == last; own < 2; own++)
            MPI_Scatterv(in, (int[]){own, own, own}, (int[]){0, 1, 2}, MPI_INT, out, own, MPI_INT, 0, world);
        depends = rank == last;
    } else if (strcmp(argv[1], "allreduce") == 0 || rank != last) {
        MPI_Allreduce(in, out, count, MPI_INT, MPI_SUM, world);
    } else if (strcmp(argv[1], "barrier") == 0) {
        MPI_Barrier(world);
    } else if (strcmp(argv[1], "late") == 0) {
        sleep(2);
        MPI_Allreduce(in, out, count, MPI_INT, MPI_SUM, world);
    } else {
        depends = false;
    }
    if (depends)
        puts("succeeded");
    fflush(stdout);
    /* Open MPI 4.1's launcher may hang if one rank aborts while others are in MPI_Finalize. */
    if (strcmp(argv[1], "absent") != 0)
        PMPI_Barrier(world);
    return MPI_Finalize();
}
