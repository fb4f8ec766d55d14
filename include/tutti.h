/* Pipelined point-to-point transfers of CUDA device buffers, on any MPI. Link with -ltutti.
 *
 * The arguments, the result and the error handler are those of MPI_Send and MPI_Recv, and either buffer may
 * be host, device or managed memory. But:
 *   - tutti_send matches only tutti_recv, and may wait for it;
 *   - the MPI's 512 highest tags are reserved on the communicator, so while a transfer runs neither of its
 *     ranks may have another receive with MPI_ANY_TAG waiting there.
 *
 * A device or managed buffer is used after the work already in the legacy default stream of its context.
 * Synchronise any other stream that touches it first. On return the transfer has finished with the buffer,
 * for every stream. */
#ifndef TUTTI_H
#define TUTTI_H

#include <mpi.h>

#ifdef __cplusplus
extern "C" {
#endif

int tutti_send(const void *buffer, int count, MPI_Datatype type, int destination, int tag,
               MPI_Comm communicator);
int tutti_recv(void *buffer, int count, MPI_Datatype type, int source, int tag, MPI_Comm communicator,
               MPI_Status *status);

#ifdef __cplusplus
}
#endif

#endif
