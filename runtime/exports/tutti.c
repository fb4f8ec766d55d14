/* tutti_send and tutti_recv: one transfer each, with a type that is not contiguous packed on the host. */
#include "algos/registry.h"
#include "gpu/mirror.h"
#include "gpu/transfer.h"
#include "runtime/device_paths.h"
#include "runtime/lifecycle.h"

#pragma GCC visibility push(default)
#include "include/tutti.h"
#pragma GCC visibility pop

struct message {
    struct typemap typemap;
    struct mirror packed;
    char *data;
};

static bool open_message(struct message *message, const void *buffer, int count, MPI_Datatype type,
                         struct error *error)
{
    struct typemap element = typemap_of_type(type);
    *message = (struct message){0};
    typemap_repeat(&message->typemap, &element, 0, count);
    typemap_free(&element);
    message->data = mirror_address(buffer, message->typemap.low);
    if (message->typemap.count <= 1 && !message->typemap.failed &&
        (datatype_find_predefined(type) || gpu_is_one_piece(message->data, message->typemap.bytes)))
        return true;
    const bool opened = mirror_open(&message->packed, buffer, &message->typemap, MIRROR_PACKED, error);
    message->data = message->packed.host;
    return opened;
}

static int close_message(struct message *message, MPI_Comm communicator, const char *function, int status,
                         struct error *error)
{
    struct error later_error;
    if (!mirror_close(&message->packed, status == MPI_SUCCESS ? error : &later_error) &&
        status == MPI_SUCCESS)
        status = MPI_ERR_OTHER;
    typemap_free(&message->typemap);
    return status != MPI_SUCCESS && error->message[0] ? device_raise(communicator, function, status, error)
                                                      : status;
}

/* A broadcast between two ranks is one transfer, so its rules serve. */
static struct pipeline tuned_pipeline(struct shape shape, size_t bytes)
{
    const struct table_rule *given =
        table_choose(&policy_local()->table, SECTION_DEVICE, COLLECTIVE_BCAST, shape, bytes).rule;
    struct method method = {0};
    struct error reported_on_loading;
    if (given)
        method_resolve_for(SECTION_DEVICE, COLLECTIVE_BCAST, &given->choice, &method, &reported_on_loading);
    return pipeline_of(&method.parameters);
}

/* The MPI's own call touches no buffer in these cases, and knows what to say. */
static bool is_left_to_mpi(const void *buffer, int count, MPI_Datatype type, int peer)
{
    return peer == MPI_PROC_NULL || count < 0 || type == mpi.DATATYPE_NULL ||
           (!buffer && count > 0 && datatype_find_predefined(type));
}

int tutti_send(const void *buffer, int count, MPI_Datatype type, int destination, int tag,
               MPI_Comm communicator)
{
    lifecycle_start();
    if (is_left_to_mpi(buffer, count, type, destination))
        return mpi.Send(buffer, count, type, destination, tag, communicator);
    struct message message;
    struct error error, later_error;
    bool ready = open_message(&message, buffer, count, type, &error);
    if (ready && message.packed.area) {
        mirror_load(&message.packed, &message.typemap);
        ready = gpu_queue_finish(message.packed.queue, &error);
    }
    const size_t bytes = message.typemap.bytes;
    const struct transfer_send send = {.data = message.data,
                                       .bytes = ready ? bytes : 0,
                                       .peer = destination,
                                       .tag = tag,
                                       .within_node = tuned_pipeline((struct shape){1, 2}, bytes),
                                       .between_nodes = tuned_pipeline((struct shape){2, 1}, bytes),
                                       .failed = !ready};
    const int status = transfer_run(communicator, &send, NULL, ready ? &error : &later_error);
    return close_message(&message, communicator, __func__, ready ? status : MPI_ERR_OTHER, &error);
}

int tutti_recv(void *buffer, int count, MPI_Datatype type, int source, int tag, MPI_Comm communicator,
               MPI_Status *status)
{
    lifecycle_start();
    if (is_left_to_mpi(buffer, count, type, source))
        return mpi.Recv(buffer, count, type, source, tag, communicator, status);
    struct message message;
    struct error error, later_error;
    const bool ready = open_message(&message, buffer, count, type, &error);
    struct transfer_receive receive = {.data = message.data,
                                       .capacity_bytes = ready ? message.typemap.bytes : 0,
                                       .peer = source,
                                       .tag = tag};
    const int result = transfer_run(communicator, NULL, &receive, ready ? &error : &later_error);
    if (ready && message.packed.area && (result == MPI_SUCCESS || result == MPI_ERR_TRUNCATE)) {
        typemap_shorten(&message.typemap, receive.bytes);
        mirror_store(&message.packed, &message.typemap);
    }
    if (status != MPI_STATUS_IGNORE) {
        receive.status.MPI_ERROR = status->MPI_ERROR;
        *status = receive.status;
        mpi.Status_set_elements_x(status, mpi.BYTE, (MPI_Count)receive.bytes);
    }
    return close_message(&message, communicator, __func__, ready ? result : MPI_ERR_OTHER, &error);
}
