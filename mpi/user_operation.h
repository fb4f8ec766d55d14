/* A program's own operation, applied through MPI_Reduce_local, which knows each language's way to call it. */
#pragma once

#include "mpi/predefined.h"

struct user_operation {
    struct operation operation;
    struct datatype type;
};

/* Returns the reduction of packed elements of a valid type: a kernel, or else `room` filled in, which borrows
 * the type's layout. Returns NULL if the pair is left to the MPI. */
const struct reduction *user_operation_find(const struct datatype *type, MPI_Op op, bool exact_only,
                                            struct user_operation *room);
