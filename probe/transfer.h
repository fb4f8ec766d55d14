/* Measures latency and bandwidth between two ranks. Both make the same call, which lasts about `seconds`
 * whatever the path's speed, so pairs that start together end together and a slow link delays no other
 * pair. */
#pragma once

#include <mpi.h>
#include <stddef.h>

enum { TRANSFER_LANES = 32 }; /* chunks in flight per direction */

/* Half a round trip. */
struct transfer_latency {
    double median_seconds, mean_seconds;
};

/* Measures ping-pong latency. */
struct transfer_latency transfer_ping(MPI_Comm comm, int peer, double seconds);

/* Sends chunks in both directions at once, and returns the bytes per second per direction. */
double transfer_exchange(MPI_Comm comm, int peer, char *buffer, size_t chunk_bytes, double seconds);

/* Allocates the buffer for transfer_exchange and touches its pages. The caller frees it. */
char *transfer_allocate(size_t chunk_bytes);
