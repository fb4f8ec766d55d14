/* A program may free an operation or a datatype while a request still has to pass it to the user's function.
 * The freeing then waits for the request. Safe from any thread. */
#pragma once

#include "mpi/api.h"

/* Returns false when out of memory. */
bool held_retain(MPI_Op op, MPI_Datatype type);
void held_release(MPI_Op op, MPI_Datatype type);

/* MPI_Op_free and MPI_Type_free. */
int held_free_operation(MPI_Op *op);
int held_free_type(MPI_Datatype *type);
