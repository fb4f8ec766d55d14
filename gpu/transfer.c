/* The sender makes an offer, under the caller's tag, that names its staging area. The receiver tries to map
 * that area, and replies with the route. Then segments flow through a ring of slots: the sender fills a slot
 * and sends its contents, or just one byte if the area is shared; the receiver empties it and sends a
 * receipt, which frees it. An empty message in place of a segment says that the sender has failed. */
#include "gpu/transfer.h"

#include "base/extremes.h"
#include "gpu/pool.h"

#include <stdatomic.h>

enum { OFFER_MAGIC = 0x74757401, INLINE_BYTES = 2048, TICKET_COUNT = TRANSFER_TAG_COUNT / 2 };

enum route { ROUTE_SHARED, ROUTE_MESSAGES, ROUTE_REFUSED };

struct offer {
    uint32_t magic, failed;
    int32_t segment_tag, reply_tag;
    uint64_t bytes;
    struct pipeline pipelines[ROUTE_REFUSED];
    struct gpu_area_name area;
    char data[INLINE_BYTES]; /* a short message itself, which needs no reply */
};

/* Each send in progress holds one, and with it two tags, so that threads' transfers cannot mix. */
static struct ticket {
    atomic_bool taken;
    char route;
} tickets[TICKET_COUNT];

enum phase { PHASE_DONE, PHASE_OPENING, PHASE_FLOWING };

/* One end of a transfer. Segments are started, then passed on, then retired. */
struct end {
    enum phase phase;
    MPI_Comm communicator;
    int peer;
    char *data;
    struct offer offer;
    enum route route;
    struct pipeline pipeline;
    struct ticket *ticket;
    struct gpu_queue *queue;
    struct gpu_area *area;
    size_t segment_count, started, passed, retired;
    MPI_Request opening, reply, segments[GPU_DEPTH_CAPACITY], receipts[GPU_DEPTH_CAPACITY];
    char notices[GPU_DEPTH_CAPACITY];
    int status;
    bool abandoned;
    struct error *error;
};

/* After the MPI's own error nothing is known about the requests, so what they use is never reused. */
static bool mpi_succeeds(struct end *end, int status)
{
    if (status != MPI_SUCCESS) {
        end->status = status;
        end->abandoned = true;
        end->phase = PHASE_DONE;
    }
    return status == MPI_SUCCESS;
}

static bool is_complete(struct end *end, MPI_Request *request, MPI_Status *status)
{
    int complete = 0;
    return mpi_succeeds(end, mpi.Test(request, &complete, status)) && complete;
}

static void fail(struct end *end, int status, const char *cause)
{
    if (end->status == MPI_SUCCESS)
        error_format(end->error, "%s", cause);
    end->status = end->status == MPI_SUCCESS ? status : end->status;
}

static size_t ring_bytes(const struct offer *offer, enum route route)
{
    return least_of(offer->bytes, offer->pipelines[route].segment_bytes * offer->pipelines[route].depth);
}

static void start_flow(struct end *end, enum route route)
{
    end->route = route;
    end->pipeline = end->offer.pipelines[route];
    end->segment_count = (end->offer.bytes - 1) / end->pipeline.segment_bytes + 1;
    end->phase = PHASE_FLOWING;
}

struct segment {
    size_t slot, offset, bytes;
    char *staged;
};

static struct segment segment_at(const struct end *end, size_t index)
{
    size_t full_bytes = end->pipeline.segment_bytes, slot = index % end->pipeline.depth,
           offset = index * full_bytes;
    return (struct segment){slot, offset, least_of(full_bytes, end->offer.bytes - offset),
                            end->area->memory + slot * full_bytes};
}

static bool can_start(const struct end *end)
{
    return end->started < end->segment_count && end->started - end->retired < end->pipeline.depth;
}

static int highest_tag(MPI_Comm communicator)
{
    int *highest, found = 0, has_world = 0;
    mpi.Comm_get_attr(communicator, MPI_TAG_UB, &highest, &found);
    if (!found && mpi.Initialized(&has_world) == MPI_SUCCESS && has_world)
        mpi.Comm_get_attr(mpi.COMM_WORLD, MPI_TAG_UB, &highest, &found);
    return found ? *highest : 32767;
}

static bool prepare_ring(struct end *end)
{
    struct offer *offer = &end->offer;
    int number = 0;
    while (number < TICKET_COUNT && atomic_exchange(&tickets[number].taken, true))
        number++;
    if (number == TICKET_COUNT)
        return error_set(end->error, "more than %d threads are sending at once", TICKET_COUNT);
    end->ticket = &tickets[number];
    offer->segment_tag = highest_tag(end->communicator) - 2 * number;
    offer->reply_tag = offer->segment_tag - 1;
    size_t shared_bytes = ring_bytes(offer, ROUTE_SHARED), message_bytes = ring_bytes(offer, ROUTE_MESSAGES);
    end->area = gpu_pool_acquire(end->queue, shared_bytes > message_bytes ? shared_bytes : message_bytes);
    if (!end->area)
        return error_set(end->error, "no host memory to stage the message in");
    offer->area = end->area->name;
    return true;
}

static bool prepare_offer(struct end *end)
{
    if (!gpu_queue_acquire(end->offer.bytes ? end->data : NULL, &end->queue, end->error))
        return false;
    if (end->offer.bytes > INLINE_BYTES)
        return prepare_ring(end);
    gpu_queue_copy(end->queue, end->offer.data, end->data, end->offer.bytes);
    return gpu_queue_finish(end->queue, end->error);
}

static bool expects_reply(const struct offer *offer)
{
    return !offer->failed && offer->bytes > INLINE_BYTES;
}

static void open_sender(struct end *end, const struct transfer_send *send)
{
    struct offer *offer = &end->offer;
    *offer = (struct offer){OFFER_MAGIC, .bytes = send->bytes,
                            .pipelines = {send->within_node, send->between_nodes}};
    end->peer = send->peer;
    end->data = (char *)send->data;
    end->reply = mpi.REQUEST_NULL;
    end->phase = PHASE_OPENING;
    if (!send->failed && !prepare_offer(end))
        end->status = MPI_ERR_OTHER;
    offer->failed = send->failed || end->status != MPI_SUCCESS;
    int bytes = (int)(offsetof(struct offer, data) + (offer->bytes <= INLINE_BYTES ? offer->bytes : 0));
    if (mpi_succeeds(
            end, mpi.Isend(offer, bytes, mpi.BYTE, end->peer, send->tag, end->communicator, &end->opening)) &&
        expects_reply(offer))
        mpi_succeeds(end, mpi.Irecv(&end->ticket->route, 1, mpi.BYTE, end->peer, offer->reply_tag,
                                    end->communicator, &end->reply));
}

static void await_reply(struct end *end)
{
    if (!is_complete(end, &end->opening, MPI_STATUS_IGNORE) ||
        !is_complete(end, &end->reply, MPI_STATUS_IGNORE))
        return;
    end->phase = PHASE_DONE;
    if (expects_reply(&end->offer) && end->ticket->route == ROUTE_REFUSED)
        fail(end, MPI_ERR_OTHER, "the receiver could not stage the message");
    else if (expects_reply(&end->offer))
        start_flow(end, (enum route)end->ticket->route);
}

static void send_segment(struct end *end, struct segment segment)
{
    bool shared = end->route == ROUTE_SHARED;
    int bytes = gpu_queue_failed(end->queue) ? 0 : shared ? 1 : (int)segment.bytes;
    /* The receipt is expected first, so that the receiver can send it with a blocking call. */
    if (mpi_succeeds(end, mpi.Irecv(NULL, 0, mpi.BYTE, end->peer, end->offer.reply_tag, end->communicator,
                                    &end->receipts[segment.slot])))
        mpi_succeeds(end, mpi.Isend(shared ? end->notices : segment.staged, bytes, mpi.BYTE, end->peer,
                                    end->offer.segment_tag, end->communicator, &end->segments[segment.slot]));
}

static void advance_sender(struct end *end)
{
    if (can_start(end)) {
        struct segment segment = segment_at(end, end->started++);
        gpu_queue_copy(end->queue, segment.staged, end->data + segment.offset, segment.bytes);
        gpu_queue_mark(end->queue, segment.slot);
    }
    if (end->passed < end->started && gpu_queue_reached(end->queue, end->passed % end->pipeline.depth))
        send_segment(end, segment_at(end, end->passed++));
    size_t slot = end->retired % end->pipeline.depth;
    if (!end->abandoned && end->retired < end->passed &&
        is_complete(end, &end->receipts[slot], MPI_STATUS_IGNORE) &&
        is_complete(end, &end->segments[slot], MPI_STATUS_IGNORE) && ++end->retired == end->segment_count)
        end->phase = PHASE_DONE;
}

static void open_receiver(struct end *end, struct transfer_receive *receive)
{
    end->data = receive->data;
    end->phase = PHASE_OPENING;
    receive->bytes = 0;
    mpi_succeeds(end, mpi.Irecv(&end->offer, sizeof end->offer, mpi.BYTE, receive->peer, receive->tag,
                                end->communicator, &end->opening));
}

static void choose_route(struct end *end, bool has_queue)
{
    char route = ROUTE_SHARED;
    end->area = has_queue ? gpu_pool_attach(end->queue, &end->offer.area) : NULL;
    if (has_queue && !end->area) {
        route = ROUTE_MESSAGES;
        end->area = gpu_pool_acquire(end->queue, ring_bytes(&end->offer, ROUTE_MESSAGES));
    }
    if (end->area) {
        start_flow(end, (enum route)route);
    } else {
        route = ROUTE_REFUSED;
        fail(end, MPI_ERR_OTHER, "no host memory to stage the message in");
    }
    mpi_succeeds(end, mpi.Send(&route, 1, mpi.BYTE, end->peer, end->offer.reply_tag, end->communicator));
}

static void await_offer(struct end *end, struct transfer_receive *receive)
{
    if (!is_complete(end, &end->opening, &receive->status))
        return;
    end->phase = PHASE_DONE;
    end->peer = receive->status.MPI_SOURCE;
    if (end->offer.magic != OFFER_MAGIC || end->offer.failed) {
        fail(end, MPI_ERR_OTHER,
             end->offer.magic == OFFER_MAGIC ? "the sender failed"
                                             : "the message was not sent with tutti_send");
        return;
    }
    receive->bytes = least_of(end->offer.bytes, receive->capacity_bytes);
    bool has_queue = gpu_queue_acquire(receive->bytes ? end->data : NULL, &end->queue, end->error);
    if (!has_queue)
        end->status = MPI_ERR_OTHER;
    if (receive->bytes < end->offer.bytes)
        fail(end, MPI_ERR_TRUNCATE, "the message is longer than the receive buffer");
    if (expects_reply(&end->offer))
        choose_route(end, has_queue);
    else if (has_queue)
        gpu_queue_copy(end->queue, end->data, end->offer.data, receive->bytes);
}

static void upload_segment(struct end *end, struct segment segment, const MPI_Status *status,
                           size_t wanted_bytes)
{
    int received = 0;
    mpi.Get_count(status, mpi.BYTE, &received);
    if (received == 0)
        fail(end, MPI_ERR_OTHER, "the sender failed");
    else if (segment.offset < wanted_bytes)
        gpu_queue_copy(end->queue, end->data + segment.offset, segment.staged,
                       least_of(segment.bytes, wanted_bytes - segment.offset));
    gpu_queue_mark(end->queue, segment.slot);
}

static void advance_receiver(struct end *end, size_t wanted_bytes)
{
    bool shared = end->route == ROUTE_SHARED;
    MPI_Status status;
    if (can_start(end)) {
        struct segment segment = segment_at(end, end->started++);
        if (!mpi_succeeds(end,
                          mpi.Irecv(shared ? &end->notices[segment.slot] : segment.staged,
                                    shared ? 1 : (int)segment.bytes, mpi.BYTE, end->peer,
                                    end->offer.segment_tag, end->communicator, &end->segments[segment.slot])))
            return;
    }
    if (end->passed < end->started &&
        is_complete(end, &end->segments[end->passed % end->pipeline.depth], &status))
        upload_segment(end, segment_at(end, end->passed++), &status, wanted_bytes);
    if (end->retired < end->passed && gpu_queue_reached(end->queue, end->retired % end->pipeline.depth) &&
        mpi_succeeds(end, mpi.Send(NULL, 0, mpi.BYTE, end->peer, end->offer.reply_tag, end->communicator)) &&
        ++end->retired == end->segment_count)
        end->phase = PHASE_DONE;
}

static int close_end(struct end *end)
{
    struct error cause;
    if (!gpu_queue_release(end->queue, &cause))
        fail(end, MPI_ERR_OTHER, cause.message);
    /* Only a transfer that has begun to flow can have left requests behind. */
    if (!end->abandoned || end->segment_count == 0) {
        gpu_pool_release(end->area);
        if (end->ticket)
            end->ticket->taken = false;
    }
    return end->status;
}

int transfer_run(MPI_Comm communicator, const struct transfer_send *send, struct transfer_receive *receive,
                 struct error *error)
{
    struct end sender = {.communicator = communicator, .error = error}, receiver = sender;
    error->message[0] = '\0';
    if (receive)
        open_receiver(&receiver, receive);
    if (send)
        open_sender(&sender, send);
    while (sender.phase != PHASE_DONE || receiver.phase != PHASE_DONE) {
        if (sender.phase == PHASE_OPENING)
            await_reply(&sender);
        else if (sender.phase == PHASE_FLOWING)
            advance_sender(&sender);
        if (receive && receiver.phase == PHASE_OPENING)
            await_offer(&receiver, receive);
        else if (receive && receiver.phase == PHASE_FLOWING)
            advance_receiver(&receiver, receive->bytes);
    }
    int sent = close_end(&sender), received = close_end(&receiver);
    return sent != MPI_SUCCESS ? sent : received;
}
