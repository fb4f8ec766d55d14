/* Pipelined transfers of contiguous bytes between two ranks, with host or device memory at either end. The
 * device-to-host copy, the message and the host-to-device copy overlap. Within a node the data need no
 * message: both devices use the same pinned memory. */
#pragma once

#include "algos/device/pipeline.h"
#include "mpi/api.h"

/* Transfers reserve this many tags on the communicator, at the top of the MPI's range. */
enum { TRANSFER_TAG_COUNT = 512 };

struct transfer_send {
    const char *data;
    size_t bytes;
    int peer, tag;
    struct pipeline within_node, between_nodes;
    bool failed; /* send no data, but tell the receiver that this end has failed */
};

struct transfer_receive {
    char *data;
    size_t capacity_bytes;
    int peer, tag;     /* may be wildcards */
    MPI_Status status; /* set to the source and the tag that matched */
    size_t bytes;      /* set to the number of bytes received */
};

/* Runs the send and the receive concurrently; either may be NULL. Returns an MPI error code. If the error
 * came from the MPI, the communicator's error handler has already run and the message in `error` is empty. A
 * CUDA error does not leave the peer waiting. */
int transfer_run(MPI_Comm communicator, const struct transfer_send *send, struct transfer_receive *receive,
                 struct error *error);
