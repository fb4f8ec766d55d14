/* The runtime's collectives. libtutti.so exports them under MPI's names; the tuner calls them directly, so
 * that it times the path that applications take. Call mpi_api_bind and dispatch_start first. */
#pragma once

#include "mpi/api.h"

/* After mpi_api_bind, and after environment_read if the TUTTI_ variables are to count. Safe to repeat. */
void dispatch_start(void);

/* dispatch_Bcast has MPI_Bcast's signature and meaning, and so on. */
#define X(name) __typeof__(PMPI_##name) dispatch_##name;
MPI_API_COLLECTIVES(X)
X(Barrier)
#undef X

/* These only take note of the call (see lifecycle.h), and pass it on. */
__typeof__(PMPI_Comm_free) dispatch_Comm_free, dispatch_Comm_disconnect;
__typeof__(PMPI_Comm_idup) dispatch_Comm_idup;
int dispatch_Comm_idup_with_info(MPI_Comm parent, MPI_Info info, MPI_Comm *child, MPI_Request *request);

#if MPI_VERSION >= 4
#define X(name) __typeof__(PMPI_##name##_c) dispatch_##name##_c;
MPI_API_COLLECTIVES(X)
#undef X
#endif
