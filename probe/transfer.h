/* Timed traffic between two ranks. Both make the same call, which lasts about `seconds` however fast the
 * path is: so pairs that start together also end together, and a slow link holds nobody up. */
#pragma once

#include <mpi.h>
#include <stddef.h>

enum { TRANSFER_LANES = 32 }; /* chunks in flight each way */

/* Half a round trip. */
struct transfer_latency {
    double median_seconds, mean_seconds;
};

struct transfer_latency transfer_ping(MPI_Comm comm, int peer, double seconds);

/* Sends chunks both ways at once, and returns the bytes a second each way. */
double transfer_exchange(MPI_Comm comm, int peer, char *buffer, size_t chunk_bytes, double seconds);

/* A buffer for that, with its pages in place. The caller frees it. */
char *transfer_allocate(size_t chunk_bytes);
