/* Pipelined transfers of contiguous bytes between two ranks, in host or device memory at either end. The copy
 * from the device, the transfer and the copy to the device all overlap. Within a node there is no transfer:
 * both devices use the same pinned memory. */
#pragma once

#include "gpu/rule.h"
#include "mpi/api.h"

/* Transfers use this many tags on the communicator, the highest that the MPI has. */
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
    size_t bytes;      /* set to what was written */
};

/* Runs both at once; either may be NULL. Returns an MPI error code. The message in `error` is empty if the
 * error is the MPI's own, and so has been through the communicator's handler. A CUDA error leaves no rank
 * waiting. */
int transfer_run(MPI_Comm communicator, const struct transfer_send *send, struct transfer_receive *receive,
                 struct error *error);
