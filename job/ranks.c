#include "job/ranks.h"

#include <limits.h>
#include <stdlib.h>
#include <time.h>

enum { FIRST_NAP_NANOSECONDS = 20000, LONGEST_NAP_NANOSECONDS = 2000000, POLLS_A_NAP = 4 };

int ranks_own(MPI_Comm comm)
{
    int rank;
    PMPI_Comm_rank(comm, &rank);
    return rank;
}

int ranks_count(MPI_Comm comm)
{
    int size;
    PMPI_Comm_size(comm, &size);
    return size;
}

void ranks_sleep_barrier(MPI_Comm comm)
{
    MPI_Request request;
    PMPI_Ibarrier(comm, &request);
    struct timespec nap = {.tv_nsec = FIRST_NAP_NANOSECONDS};
    for (;;) {
        /* One poll advances the barrier by one step at most. */
        for (int poll = 0, done; poll < POLLS_A_NAP; poll++) {
            PMPI_Test(&request, &done, MPI_STATUS_IGNORE);
            if (done)
                return;
        }
        nanosleep(&nap, NULL);
        if (nap.tv_nsec < LONGEST_NAP_NANOSECONDS)
            nap.tv_nsec += nap.tv_nsec / 4;
    }
}

bool ranks_agree(MPI_Comm comm, bool ok, struct error *error)
{
    ranks_sleep_barrier(comm);
    int first_failed = ok ? INT_MAX : ranks_own(comm);
    PMPI_Allreduce(MPI_IN_PLACE, &first_failed, 1, MPI_INT, MPI_MIN, comm);
    if (first_failed == INT_MAX)
        return true;
    PMPI_Bcast(error->message, sizeof error->message, MPI_CHAR, first_failed, comm);
    return false;
}

void *ranks_allocate(size_t count, size_t item_bytes)
{
    void *memory = calloc(count ? count : 1, item_bytes);
    if (memory)
        return memory;
    error_print("out of memory for %zu items of %zu bytes", count, item_bytes);
    exit(EXIT_FAILURE);
}
