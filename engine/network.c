#include "engine/network.h"

#include "mpi/range_type.h"

#include <limits.h>

static void require(int status)
{
    if (status == MPI_SUCCESS)
        return;
    error_print("the MPI failed in a message of a non-blocking or neighbourhood collective, with error %d",
                status);
    mpi_api_abort();
}

/* The first tag is left to world.c. */
static int tag_of(const struct network *network, int tag)
{
    return network->first_tag + 1 + tag;
}

static void start(struct post_network *posts, const struct post_transfer *transfer,
                  struct post_message *message)
{
    const struct network *network = (struct network *)posts;
    const int peer = network->node_ranks[transfer->peer], tag = tag_of(network, transfer->tag);
    char *data = transfer->data;
    MPI_Datatype type = mpi.BYTE;
    if (view_is_virtual(data))
        require(range_type_create(view_array(transfer->views, data), view_position(data), transfer->bytes,
                                  &type));
    else if (transfer->bytes > INT_MAX)
        require(range_type_create(&(struct typed_array){data, {.bytes = transfer->bytes}, 0}, 0,
                                  transfer->bytes, &type));
    const bool is_plain = type == mpi.BYTE;
    void *buffer = is_plain ? data : MPI_BOTTOM;
    const int count = is_plain ? (int)transfer->bytes : 1;
    MPI_Request request;
    require(transfer->receives ? mpi.Irecv(buffer, count, type, peer, tag, network->communicator, &request)
                               : mpi.Isend(buffer, count, type, peer, tag, network->communicator, &request));
    if (!is_plain)
        mpi.Type_free(&type);
    *message = (struct post_message){(uintptr_t)request, .in_flight = true};
}

static void test(struct post_network *posts, struct post_message *message)
{
    (void)posts;
    MPI_Request request = (MPI_Request)message->handle;
    int done = 0;
    const int status = mpi.Test(&request, &done, MPI_STATUS_IGNORE);
    message->truncated = mpi_api_is_truncation(status);
    message->in_flight = !done && !message->truncated;
    if (!message->truncated)
        require(status);
}

static bool cancel(struct post_network *posts, struct post_message *message)
{
    (void)posts;
    MPI_Request request = (MPI_Request)message->handle;
    MPI_Status status;
    int cancelled = 0;
    message->in_flight = false;
    return mpi.Cancel(&request) == MPI_SUCCESS && mpi.Wait(&request, &status) == MPI_SUCCESS &&
           mpi.Test_cancelled(&status, &cancelled) == MPI_SUCCESS && cancelled;
}

static size_t probe(struct post_network *posts, int peer, int tag)
{
    const struct network *network = (struct network *)posts;
    MPI_Status status;
    int found = 0, bytes = 0;
    require(
        mpi.Iprobe(network->node_ranks[peer], tag_of(network, tag), network->communicator, &found, &status));
    if (found)
        mpi.Get_count(&status, mpi.BYTE, &bytes);
    return (size_t)bytes;
}

void network_open(struct network *network, MPI_Comm communicator, const int *node_ranks, int first_tag)
{
    *network = (struct network){{start, test, cancel, probe, first_tag > POST_OVERFLOW_TAG + 1,
                                 .grace_seconds = 0.02, .lock = PTHREAD_MUTEX_INITIALIZER},
                                communicator,
                                node_ranks,
                                first_tag};
}
