/* Agreement during set-up, by the MPI's own collectives on one of Tutti's private communicators. */
#pragma once

#include "mpi/api.h"

/* Collective. Returns whether `succeeded` holds on every rank. */
static inline bool vote_all(MPI_Comm communicator, bool succeeded)
{
    int own = succeeded, all = 0;
    return mpi.Allreduce(&own, &all, 1, mpi.INT, mpi.MIN, communicator) == MPI_SUCCESS && all;
}
