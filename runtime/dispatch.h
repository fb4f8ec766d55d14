/* The runtime's collectives. The front routes MPI's names to them; the tuner calls them directly, so
 * that it times the path that applications take. Call mpi_api_bind first. */
#pragma once

#include "mpi/api.h"

/* dispatch_Bcast has MPI_Bcast's signature and meaning, dispatch_Bcast_c has MPI_Bcast_c's, and so on. */
#define X(upper, lower, Name, sizing, ...)                                                                   \
    __typeof__(PMPI_##Name) dispatch_##Name;                                                                 \
    IF_HAS_DATA(sizing, __typeof__(PMPI_##Name##_c) dispatch_##Name##_c;)
COLLECTIVES(X)
#undef X
