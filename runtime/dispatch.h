/* The runtime's collectives. The front routes MPI's names to them; the tuner calls them directly, so
 * that it times the path that applications take. Call mpi_api_bind first. */
#pragma once

#include "mpi/api.h"

/* dispatch_Bcast has MPI_Bcast's signature and meaning, dispatch_Ibcast_c has MPI_Ibcast_c's, and so on. */
#define FORM(Name, ...) __typeof__(*mpi.Name) dispatch_##Name;
COLLECTIVES(FORMS_OF)
#undef FORM
