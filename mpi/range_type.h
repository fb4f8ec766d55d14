/* Describes part of a buffer to the MPI, so that a message can carry it without a copy. */
#pragma once

#include "algos/layout.h"
#include "mpi/api.h"

/* Makes a committed type that covers the array's packed bytes from `position` to `position + bytes`, as
 * MPI_BYTEs from MPI_BOTTOM. Any length is allowed. Returns an MPI error code. */
int range_type_create(const struct typed_array *array, size_t position, size_t bytes, MPI_Datatype *type);
