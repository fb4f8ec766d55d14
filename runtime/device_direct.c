/* The executor's transport for device buffers: each message is a pipelined transfer between the application's
 * own buffers. It keeps a failure to itself until the end, so that the rank sees the call through. */
#include "engine/executor.h"
#include "gpu/queue.h"
#include "gpu/transfer.h"
#include "runtime/device_paths.h"

struct direct {
    struct transport transport;
    const struct group *group;
    struct transfer_send send;
    struct transfer_receive receive;
    bool sending, receiving;
    int status;
    struct error *error;
};

static int note(struct direct *direct, int status, const struct error *error)
{
    if (status != MPI_SUCCESS && direct->status == MPI_SUCCESS) {
        direct->status = status;
        error_format(direct->error, "%s",
                     error->message[0] ? error->message : "the MPI could not pass a message");
    }
    return MPI_SUCCESS;
}

static int finish_both(struct transport *transport, size_t ticket)
{
    (void)ticket;
    struct direct *direct = (struct direct *)transport;
    struct error error;
    const int status =
        direct->sending || direct->receiving
            ? transfer_run(direct->group->world->communicator, direct->sending ? &direct->send : NULL,
                           direct->receiving ? &direct->receive : NULL, &error)
            : MPI_SUCCESS;
    direct->sending = direct->receiving = false;
    return note(direct, status, &error);
}

static int start_send(struct transport *transport, int peer, const char *data, size_t bytes, size_t ticket)
{
    struct direct *direct = (struct direct *)transport;
    if (direct->sending)
        finish_both(transport, ticket);
    direct->send.data = data;
    direct->send.bytes = bytes;
    direct->send.peer = direct->group->members[peer];
    direct->sending = true;
    return MPI_SUCCESS;
}

static int start_receive(struct transport *transport, int peer, char *data, size_t bytes, size_t ticket)
{
    struct direct *direct = (struct direct *)transport;
    if (direct->receiving)
        finish_both(transport, ticket);
    direct->receive.data = data;
    direct->receive.capacity_bytes = bytes;
    direct->receive.peer = direct->group->members[peer];
    direct->receiving = true;
    return MPI_SUCCESS;
}

static int copy(struct transport *transport, char *target, const char *source, size_t bytes)
{
    struct error error;
    const bool is_done = target == source || !bytes || gpu_copy(target, source, bytes, &error);
    return note((struct direct *)transport, is_done ? MPI_SUCCESS : MPI_ERR_OTHER, &error);
}

int device_run_direct(struct team *team, const struct method *method, const struct call *call,
                      struct error *error)
{
    const struct problem problem =
        problem_of_call(method, call, team_locality(team)->topology->placement, team->group->rank);
    const struct pipeline pipeline = pipeline_of(&method->parameters);
    const int tag = team_next_tag(team, signature_of(method->algorithm->collective, 0, call->root, 0));
    struct direct direct = {{start_send, start_receive, finish_both, copy},
                            team->group,
                            .send = {.tag = tag, .within_node = pipeline, .between_nodes = pipeline},
                            .receive = {.tag = tag},
                            .error = error};
    if (executor_run_on(&direct.transport, method->algorithm->generate, &problem, call) != MPI_SUCCESS)
        world_stop(team->group->world, "an algorithm for GPU buffers took a step that needs the host");
    finish_both(&direct.transport, SIZE_MAX);
    return direct.status;
}
