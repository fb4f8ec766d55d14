/* MPI's calls that start, test, wait for and free requests, for any mixture of Tutti's and the MPI's own.
 * Each has the signature and the meaning of MPI_NAME. */
#pragma once

#include "mpi/api.h"
#include "runtime/exports/list.h"

#define X(Name, count) __typeof__(*mpi.Name) completion_##Name;
COMPLETION_CALLS(X)
#undef X
