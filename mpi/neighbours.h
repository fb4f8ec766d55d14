/* Reads a communicator's virtual topology. */
#pragma once

#include "algos/shm/mailbox.h"
#include "mpi/api.h"

struct degrees {
    int in, out;
};

/* Counts this rank's blocks on each side. Returns false if the communicator has no topology. */
bool neighbours_count(MPI_Comm communicator, struct degrees *degrees);

/* Not collective. For a communicator that has a topology. Returns one allocation, for free(), or NULL when
 * out of memory. */
struct neighbours *neighbours_create(MPI_Comm communicator);
