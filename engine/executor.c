#include "engine/executor.h"

#include "engine/budget.h"
#include "mpi/long_type.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { MESSAGE_TAG = 1, INITIAL_FLIGHT_CAPACITY = 64 };

/* A short send finishes as soon as the MPI has buffered it, so a pipeline could pile a whole vector up at a
 * late rank, where matching then takes quadratic time. Every so many sends therefore wait for their receiver,
 * which generators allow. A prime, so that each of a rank's peers gets its turn. */
enum { SENDS_PER_SYNCHRONOUS_SEND = 509 };

struct flight {
    MPI_Request request;
    size_t ticket;
};

struct executor {
    struct flight *flights; /* a circular queue */
    size_t capacity;        /* a power of two */
    struct scratch scratch;
};

struct message {
    enum step_kind kind;
    int peer;
    char *data;
    size_t bytes, ticket;
    bool synchronous;
};

struct run {
    struct schedule schedule;
    struct executor *executor;
    struct locality *locality;
    generator *generate;
    const struct problem *problem;
    const struct reduction *reduction;
    char *areas[AREA_COUNT];
    size_t started, finished; /* the ends of the queue of flights */
    /* Up to one send and one receive are held back, in case the next step waits for just those: the blocking
     * calls are cheaper than requests. */
    struct message held[2];
    int held_count;
    size_t sends;
    int status;
};

struct executor *executor_create(void)
{
    struct executor *executor = malloc(sizeof *executor);
    struct flight *flights = malloc(INITIAL_FLIGHT_CAPACITY * sizeof *flights);
    if (!executor || !flights) {
        free(executor);
        free(flights);
        return NULL;
    }
    *executor = (struct executor){.flights = flights, .capacity = INITIAL_FLIGHT_CAPACITY};
    return executor;
}

void executor_destroy(struct executor *executor)
{
    if (!executor)
        return;
    scratch_free(&executor->scratch);
    free(executor->flights);
    free(executor);
}

void executor_settle(struct executor *executor, size_t memory_cap_bytes)
{
    scratch_settle(&executor->scratch, memory_cap_bytes);
}

static struct flight *flight_at(const struct run *run, size_t index)
{
    const struct executor *executor = run->executor;
    return &executor->flights[index & (executor->capacity - 1)];
}

/* With the queue repeated in both halves, every flight is where the wider mask looks for it. */
static bool double_capacity(struct executor *executor)
{
    struct flight *flights = realloc(executor->flights, 2 * executor->capacity * sizeof *flights);
    if (!flights)
        return false;
    memcpy(flights + executor->capacity, flights, executor->capacity * sizeof *flights);
    executor->flights = flights;
    executor->capacity *= 2;
    return true;
}

static int start_message(struct run *run, const struct message *message)
{
    struct executor *executor = run->executor;
    if (run->started - run->finished == executor->capacity && !double_capacity(executor))
        return MPI_ERR_NO_MEM;
    const bool is_long = message->bytes > INT_MAX;
    MPI_Datatype type = mpi.BYTE;
    int status = is_long ? long_type_create(message->bytes, mpi.BYTE, &type) : MPI_SUCCESS;
    if (status != MPI_SUCCESS)
        return status;

    const int count = is_long ? 1 : (int)message->bytes;
    MPI_Comm communicator = locality_group(run->locality)->communicator;
    struct flight *flight = flight_at(run, run->started++);
    flight->ticket = message->ticket;
    if (message->kind == STEP_SEND)
        status = (message->synchronous ? mpi.Issend : mpi.Isend)(message->data, count, type, message->peer,
                                                                 MESSAGE_TAG, communicator, &flight->request);
    else
        status =
            mpi.Irecv(message->data, count, type, message->peer, MESSAGE_TAG, communicator, &flight->request);
    if (is_long)
        mpi.Type_free(&type);
    return status;
}

static int start_held(struct run *run)
{
    int status = MPI_SUCCESS;
    for (int index = 0; index < run->held_count && status == MPI_SUCCESS; index++)
        status = start_message(run, &run->held[index]);
    run->held_count = 0;
    return status;
}

static int finish_held(struct run *run)
{
    MPI_Comm communicator = locality_group(run->locality)->communicator;
    const struct message *first = &run->held[0], *last = &run->held[run->held_count - 1];
    const struct message *send = first->kind == STEP_SEND ? first : last;
    const struct message *receive = first->kind == STEP_RECEIVE ? first : last;
    run->held_count = 0;
    if (send != receive)
        return mpi.Sendrecv(send->data, (int)send->bytes, mpi.BYTE, send->peer, MESSAGE_TAG, receive->data,
                            (int)receive->bytes, mpi.BYTE, receive->peer, MESSAGE_TAG, communicator,
                            MPI_STATUS_IGNORE);
    if (send->kind == STEP_SEND)
        return mpi.Send(send->data, (int)send->bytes, mpi.BYTE, send->peer, MESSAGE_TAG, communicator);
    return mpi.Recv(receive->data, (int)receive->bytes, mpi.BYTE, receive->peer, MESSAGE_TAG, communicator,
                    MPI_STATUS_IGNORE);
}

/* Areas that the call does not have are NULL, and may not be offset. */
static char *address_of(const struct run *run, struct span span)
{
    return span.bytes && run->areas[span.area] ? run->areas[span.area] + span.offset : NULL;
}

static int take_message(struct run *run, const struct step *step)
{
    const struct span span = step->kind == STEP_SEND ? step->source : step->target;
    const bool synchronous = step->kind == STEP_SEND && ++run->sends % SENDS_PER_SYNCHRONOUS_SEND == 0;
    const struct message message = {step->kind, step->peer,   address_of(run, span),
                                    span.bytes, step->ticket, synchronous};
    const bool simple = run->held_count == 0 || (run->held_count == 1 && run->held[0].kind != step->kind);
    if (simple && !synchronous && run->started == run->finished && span.bytes <= INT_MAX) {
        run->held[run->held_count++] = message;
        return MPI_SUCCESS;
    }
    const int status = start_held(run);
    return status == MPI_SUCCESS ? start_message(run, &message) : status;
}

static int take_wait(struct run *run, size_t ticket)
{
    if (run->held_count && run->held[run->held_count - 1].ticket < ticket)
        return finish_held(run);
    int status = start_held(run);
    while (status == MPI_SUCCESS && run->finished < run->started &&
           flight_at(run, run->finished)->ticket < ticket)
        status = mpi.Wait(&flight_at(run, run->finished++)->request, MPI_STATUS_IGNORE);
    return status;
}

static int take_node_phase(struct run *run, const struct step *step)
{
    const struct collective_traits *traits = &collective_traits[step->collective];
    const bool is_root = placement_local_index(run->problem->placement, run->problem->rank) == step->peer;
    const bool reads = is_root || !traits->input_at_root_only || step->collective == COLLECTIVE_BCAST;
    const struct call call = {
        .input = reads ? address_of(run, step->source) : NULL,
        .output = is_root || !traits->output_at_root_only ? address_of(run, step->target) : NULL,
        .bytes = step_block_bytes(step),
        .root = step->peer,
        .reduction = traits->reduces ? run->reduction : NULL,
    };
    locality_run_on_node(run->locality, step->collective, &call);
    return MPI_SUCCESS;
}

/* For a rank that is alone on its node, every node phase is a copy. */
static int take_local_step(struct run *run, const struct step *step)
{
    const int status = start_held(run);
    if (status != MPI_SUCCESS)
        return status;
    const struct placement *placement = run->problem->placement;
    if (step->kind == STEP_NODE && placement_node_size(placement, placement->node_of[run->problem->rank]) > 1)
        return take_node_phase(run, step);
    char *target = address_of(run, step->target);
    const char *source = address_of(run, step->source);
    if (step->kind == STEP_REDUCE)
        run->reduction->combine(target, source, address_of(run, step->second), step->target.bytes);
    else if (target && source && target != source)
        memcpy(target, source, step->target.bytes);
    return MPI_SUCCESS;
}

static void take(struct schedule *schedule, const struct step *step)
{
    struct run *run = (struct run *)schedule;
    if (run->status != MPI_SUCCESS)
        return;
    if (step->kind == STEP_SEND || step->kind == STEP_RECEIVE)
        run->status = take_message(run, step);
    else if (step->kind == STEP_WAIT)
        run->status = take_wait(run, step->ticket);
    else
        run->status = take_local_step(run, step);
}

/* Scratch cannot move once messages use it, so its first use measures the whole run. */
static void need_scratch(struct schedule *schedule)
{
    struct run *run = (struct run *)schedule;
    run->areas[AREA_SCRATCH] =
        scratch_reserve(&run->executor->scratch, schedule_measure_scratch(run->generate, run->problem));
    if (!run->areas[AREA_SCRATCH] && run->status == MPI_SUCCESS)
        run->status = MPI_ERR_NO_MEM;
}

int executor_run(struct executor *executor, struct locality *locality, const struct method *method,
                 const struct call *call)
{
    struct problem problem =
        problem_of_call(method, call, locality_topology(locality)->placement, locality_group(locality)->rank);
    if (method->algorithm->needs & NEED_TOPOLOGY)
        problem.peer_schedule = locality_peer_schedule(locality, method->algorithm, call->bytes);
    struct run run = {
        .schedule = {.take = take, .need_scratch = need_scratch},
        .executor = executor,
        .locality = locality,
        .generate = method->algorithm->generate,
        .problem = &problem,
        .reduction = call->reduction,
        .areas = {[AREA_INPUT] = (char *)call->input, [AREA_OUTPUT] = call->output},
    };
    run.generate(&run.schedule, &problem);
    return run.status;
}
