/* Takes the steps of one of the registry's generators, and makes each message a pipelined transfer between
 * the application's own buffers. One send and one receive run at a time: together they fill the device's bus.
 */
#include "algos/registry.h"
#include "gpu/queue.h"
#include "gpu/transfer.h"
#include "runtime/device_paths.h"

struct direct_run {
    struct schedule schedule;
    MPI_Comm communicator;
    const int *members; /* each rank's rank in `communicator` */
    char *areas[AREA_COUNT];
    struct transfer_send send;
    struct transfer_receive receive;
    bool sending, receiving;
    int status;
    struct error *error;
};

static char *address_of(const struct direct_run *run, struct span span)
{
    return run->areas[span.area] + span.offset;
}

static void note(struct direct_run *run, int status, const struct error *error)
{
    if (status == MPI_SUCCESS || run->status != MPI_SUCCESS)
        return;
    run->status = status;
    error_format(run->error, "%s", error->message[0] ? error->message : "the MPI could not pass a message");
}

static void finish_messages(struct direct_run *run)
{
    struct error error;
    if (run->sending || run->receiving)
        note(run,
             transfer_run(run->communicator, run->sending ? &run->send : NULL,
                          run->receiving ? &run->receive : NULL, &error),
             &error);
    run->sending = run->receiving = false;
}

static void copy(struct direct_run *run, char *to, const char *from, size_t bytes)
{
    struct error error;
    if (to != from && bytes > 0 && !gpu_copy(to, from, bytes, &error))
        note(run, MPI_ERR_OTHER, &error);
}

static void take(struct schedule *schedule, const struct step *step)
{
    struct direct_run *run = (struct direct_run *)schedule;
    if (step->kind == STEP_WAIT || (step->kind == STEP_SEND && run->sending) ||
        (step->kind == STEP_RECEIVE && run->receiving))
        finish_messages(run);
    if (step->kind == STEP_SEND) {
        run->send.data = address_of(run, step->source);
        run->send.bytes = step->source.bytes;
        run->send.peer = run->members[step->peer];
        run->sending = true;
    } else if (step->kind == STEP_RECEIVE) {
        run->receive.data = address_of(run, step->target);
        run->receive.capacity_bytes = step->target.bytes;
        run->receive.peer = run->members[step->peer];
        run->receiving = true;
    } else if (step->kind == STEP_COPY) {
        copy(run, address_of(run, step->target), address_of(run, step->source), step->source.bytes);
    }
}

int device_run_direct(struct team *team, enum collective collective, const struct call *call,
                      struct pipeline pipeline, struct error *error)
{
    /* With no chunk, the generator leaves the cutting to the transfers. */
    const struct method method = {registry_find(collective, device_direct_algorithm(collective)),
                                  {.value = {[PARAMETER_RADIX] = 2, [PARAMETER_WINDOW] = 1}}};
    const struct problem problem =
        problem_of_call(&method, call, team_locality(team)->topology->placement, team->group->rank);
    const int tag = team_next_tag(team, signature_of(collective, 0, call->root, 0));
    struct direct_run run = {
        .schedule = {.take = take},
        .communicator = team->group->world->communicator,
        .members = team->group->members,
        .areas = {[AREA_INPUT] = (char *)call->input, [AREA_OUTPUT] = call->output},
        .send = {.tag = tag, .within_node = pipeline, .between_nodes = pipeline},
        .receive = {.tag = tag},
        .error = error,
    };
    method.algorithm->generate(&run.schedule, &problem);
    finish_messages(&run);
    return run.status;
}
