#pragma once

#include "mpi/api.h"

#include <stddef.h>

/* A committed datatype of `bytes` bytes, for a length that does not fit an int. `byte` is mpi.BYTE or
 * mpi.PACKED. Returns an MPI error code. */
int long_type_create(size_t bytes, MPI_Datatype byte, MPI_Datatype *type);
