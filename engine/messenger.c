#include "engine/messenger.h"

#include "algos/shm/wait.h"
#include "algos/workspace.h"
#include "base/clock.h"
#include "mpi/range_type.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* Part of a view up to this length is packed here. A longer one is described to the MPI, which packs it
       in pieces. */
    LONGEST_PACKED_BYTES = 64 << 10,
    POLLS_BETWEEN_CHECKS = 4096,
    /* A short send finishes as soon as the MPI has buffered it, so a pipeline could pile a whole vector up at
       a late rank, where matching then takes quadratic time. Every so many sends therefore wait for their
       receiver, which generators allow. A prime, so that each of a rank's peers gets its turn. */
    SENDS_PER_SYNCHRONOUS_SEND = 509,
};

/* A later message from the same rank cannot be ahead of the expected one for this long. */
static const double overtaking_seconds = 2;

void messenger_close(struct messenger *messenger)
{
    if (messenger->flights == messenger->own_flights)
        return;
    struct scratch *kept = &workspace_get()->flights;
    scratch_free(kept);
    *kept = (struct scratch){(char *)messenger->flights, messenger->capacity * sizeof *messenger->flights, 0};
}

static struct flight *flight_at(const struct messenger *messenger, size_t index)
{
    return &messenger->flights[index & (messenger->capacity - 1)];
}

/* Takes the queue that an earlier call left, if that is longer. With the old queue repeated all over
 * the new one, every flight is where the wider mask looks for it. */
static bool grow(struct messenger *messenger)
{
    struct scratch *kept = &workspace_get()->flights;
    const size_t bytes = messenger->capacity * sizeof *messenger->flights;
    if (!scratch_reserve(kept, 2 * bytes))
        return false;
    for (size_t offset = 0; offset < kept->bytes; offset += bytes)
        memcpy(kept->memory + offset, messenger->flights, bytes);
    if (messenger->flights != messenger->own_flights)
        free(messenger->flights);
    messenger->flights = (struct flight *)kept->memory;
    messenger->capacity = kept->bytes / sizeof *messenger->flights;
    *kept = (struct scratch){0};
    return true;
}

static int post(struct messenger *messenger, struct flight *flight, void *data, int count, MPI_Datatype type)
{
    const int peer = messenger->group->members[flight->peer];
    MPI_Comm communicator = messenger->group->world->communicator;
    if (flight->receives)
        return mpi.Irecv(data, count, type, peer, messenger->tag, communicator, &flight->request);
    return (++messenger->sends % SENDS_PER_SYNCHRONOUS_SEND ? mpi.Isend : mpi.Issend)(
        data, count, type, peer, messenger->tag, communicator, &flight->request);
}

static int post_range(struct messenger *messenger, struct flight *flight, const struct typed_array *array,
                      size_t position)
{
    MPI_Datatype type;
    int status = range_type_create(array, position, flight->bytes, &type);
    if (status != MPI_SUCCESS)
        return status;
    status = post(messenger, flight, MPI_BOTTOM, 1, type);
    mpi.Type_free(&type);
    return status;
}

static int post_packed(struct messenger *messenger, struct flight *flight, char *data)
{
    if (!(flight->packed = malloc(flight->bytes)))
        return MPI_ERR_NO_MEM;
    if (flight->receives)
        flight->virtual_target = data;
    else
        view_copy(messenger->views, flight->packed, data, flight->bytes);
    return post(messenger, flight, flight->packed, (int)flight->bytes, mpi.BYTE);
}

static int start(struct messenger *messenger, bool receives, int peer, char *data, size_t bytes,
                 size_t ticket)
{
    if (messenger->started - messenger->finished == messenger->capacity && !grow(messenger))
        return MPI_ERR_NO_MEM;
    struct flight *flight = flight_at(messenger, messenger->started++);
    *flight = (struct flight){.ticket = ticket, .bytes = bytes, .peer = peer, .receives = receives};
    if (view_is_virtual(data))
        return bytes <= LONGEST_PACKED_BYTES
                   ? post_packed(messenger, flight, data)
                   : post_range(messenger, flight, view_array(messenger->views, data), view_position(data));
    if (bytes > INT_MAX)
        return post_range(messenger, flight, &(struct typed_array){data, {.bytes = bytes}, 0}, 0);
    return post(messenger, flight, data, (int)bytes, mpi.BYTE);
}

int messenger_send(struct messenger *messenger, int peer, const char *data, size_t bytes, size_t ticket)
{
    return start(messenger, false, peer, (char *)data, bytes, ticket);
}

int messenger_receive(struct messenger *messenger, int peer, char *data, size_t bytes, size_t ticket)
{
    return start(messenger, true, peer, data, bytes, ticket);
}

static _Noreturn void stop(const struct messenger *messenger, int peer)
{
    struct error error;
    char text[WAIT_CALL_TEXT_CAPACITY];
    error_format(&error,
                 "rank %d called %s, but rank %d sent it a message of another call, or with other "
                 "counts. " WAIT_ADVICE,
                 messenger->group->rank,
                 wait_describe(messenger->signature, signature_root(messenger->signature), text), peer);
    world_stop(messenger->group->world, error.message);
}

/* Whether the peer's next message is for this call on this communicator, but has another signature. */
static bool has_stray_message(const struct messenger *messenger, int peer)
{
    MPI_Status status;
    int found = 0;
    mpi.Iprobe(messenger->group->members[peer], MPI_ANY_TAG, messenger->group->world->communicator, &found,
               &status);
    return found && status.MPI_TAG != messenger->tag &&
           status.MPI_TAG >> WORLD_SIGNATURE_BITS == messenger->tag >> WORLD_SIGNATURE_BITS;
}

struct watch {
    struct waiter waiter;
    double stray_since_seconds;
};

static void check(const struct messenger *messenger, const struct flight *flight, struct watch *watch)
{
    const struct world *world = messenger->group->world;
    if (messenger->channel)
        wait_check_signature(messenger->channel, flight->peer);
    if (!flight->receives || !has_stray_message(messenger, flight->peer))
        watch->stray_since_seconds = 0;
    else if (watch->stray_since_seconds == 0)
        watch->stray_since_seconds = clock_seconds();
    else if (clock_seconds() - watch->stray_since_seconds > overtaking_seconds)
        stop(messenger, flight->peer);
    if (wait_is_overdue(world->arena, &watch->waiter, world->options.patience_seconds))
        wait_report(signature_collective(messenger->signature), messenger->group->rank, flight->peer,
                    world->options.patience_seconds);
}

/* Where ranks share no size, MPI libraries accept room to spare, and programs rely on that. An empty block is
 * another matter; see wait_stop_for_block. */
static int deliver(struct messenger *messenger, const struct flight *flight, int result,
                   const MPI_Status *status)
{
    const bool truncated = mpi_api_is_truncation(result);
    if (result != MPI_SUCCESS && !truncated)
        return result;
    int bytes = 0;
    if (!truncated)
        mpi.Get_count(status, mpi.BYTE, &bytes);
    if (collective_traits[signature_collective(messenger->signature)].sized
            ? truncated || (flight->bytes <= INT_MAX && (size_t)bytes != flight->bytes)
            : (truncated || bytes) != (flight->bytes > 0))
        stop(messenger, flight->peer);
    messenger->truncated |= truncated;
    if (flight->virtual_target)
        view_copy(messenger->views, flight->virtual_target, flight->packed, (size_t)bytes);
    return MPI_SUCCESS;
}

/* MPICH 4.0's MPI_Test runs the whole progress engine even for a finished request, as most sends are. */
static int finish(struct messenger *messenger, struct flight *flight)
{
    MPI_Status status;
    int done = 0, result;
    for (struct watch watch = {0};
         (result = mpi.Request_get_status(flight->request, &done, &status)) == MPI_SUCCESS && !done;)
        if (++watch.waiter.polls % POLLS_BETWEEN_CHECKS == 0)
            check(messenger, flight, &watch);
    if (result == MPI_SUCCESS)
        result = mpi.Wait(&flight->request, &status);
    else
        mpi.Request_free(&flight->request);
    if (flight->receives)
        result = deliver(messenger, flight, result, &status);
    free(flight->packed);
    return result;
}

int messenger_wait(struct messenger *messenger, size_t ticket)
{
    int status = MPI_SUCCESS;
    while (status == MPI_SUCCESS && messenger->finished < messenger->started &&
           flight_at(messenger, messenger->finished)->ticket < ticket)
        status = finish(messenger, flight_at(messenger, messenger->finished++));
    return status;
}

static int send_for_executor(struct transport *transport, int peer, const char *data, size_t bytes,
                             size_t ticket)
{
    return messenger_send((struct messenger *)transport, peer, data, bytes, ticket);
}

static int receive_for_executor(struct transport *transport, int peer, char *data, size_t bytes,
                                size_t ticket)
{
    return messenger_receive((struct messenger *)transport, peer, data, bytes, ticket);
}

static int wait_for_executor(struct transport *transport, size_t ticket)
{
    return messenger_wait((struct messenger *)transport, ticket);
}

void messenger_open(struct messenger *messenger, const struct group *group, int tag,
                    struct signature signature, const struct views *views, struct shm *channel)
{
    memset(messenger, 0, offsetof(struct messenger, own_flights));
    messenger->transport =
        (struct transport){send_for_executor, receive_for_executor, wait_for_executor, NULL};
    messenger->group = group;
    messenger->tag = tag;
    messenger->signature = signature;
    messenger->views = views;
    messenger->channel = channel;
    messenger->flights = messenger->own_flights;
    messenger->capacity = MESSENGER_OWN_FLIGHTS;
}
