/* Repeats an alltoallv in which each rank sends only to the next, and receives with room to spare.
 *
 * usage: sparse CALLS */
#include "tests/support/job.h"

#include <stdlib.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    const int rank = job_rank(MPI_COMM_WORLD), ranks = job_size(MPI_COMM_WORLD),
              previous = (rank + ranks - 1) % ranks;
    int *sent = job_allocate(3 * (size_t)ranks, sizeof *sent), *room = sent + ranks, *zeros = room + ranks;
    sent[(rank + 1) % ranks] = 1;
    room[previous] = 2;
    for (int call = 0; call < job_argument(argc, argv, 1, 1); call++) {
        int own = 1000 * rank + call, theirs[2] = {-1, -1};
        MPI_Alltoallv(&own, sent, zeros, MPI_INT, theirs, room, zeros, MPI_INT, MPI_COMM_WORLD);
        job_require(theirs[0] == 1000 * previous + call && theirs[1] == -1, "call %d gave %d and %d", call,
                    theirs[0], theirs[1]);
    }
    free(sent);
    return MPI_Finalize();
}
