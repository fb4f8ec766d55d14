/* Finds out whether every rank has loaded Tutti, with nothing that a program's own call could match. */
#pragma once

#include "mpi/api.h"

/* Collective over `communicator`. Returns a private communicator of the same ranks, which returns its errors,
 * or MPI_COMM_NULL if the MPI has none to spare. If some rank has not come after `patience_seconds`, it ends
 * the job with a message; zero waits for ever. */
MPI_Comm census_take(MPI_Comm communicator, double patience_seconds);
