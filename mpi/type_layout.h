/* Translates between MPI's datatypes and layouts. */
#pragma once

#include "algos/layout.h"
#include "mpi/api.h"

#include <stdint.h>

struct type_layout {
    struct layout layout; /* of one element */
    MPI_Aint extent;
};

/* Takes a valid type apart. The caller releases the layout. Returns false when out of memory, or if the MPI
 * describes the type in a way that Tutti does not know. */
bool type_layout_of(MPI_Datatype type, struct type_layout *result);

/* Whether the type, or one that it wraps, was made from a list of addresses that spans `least_bytes`. */
bool type_lists_addresses(MPI_Datatype type, int64_t least_bytes);
