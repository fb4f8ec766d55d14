/* Cuts every block into segments, and runs the host rule's collective, the MPI's own included, once for each.
 * Meanwhile later segments come from the device and earlier ones go to it. */
#include "algos/schedule.h"
#include "gpu/pool.h"
#include "runtime/device_paths.h"
#include "runtime/serve.h"

/* With many ranks, segments shrink to keep a ring within this. */
enum { RING_LIMIT_BYTES = 64 << 20, SMALLEST_SEGMENT_BYTES = 4096 };

/* The staging slots for one buffer. A slot holds the same segment of each block. */
struct ring {
    char *buffer; /* Returns NULL if this rank copies nothing */
    size_t blocks;
    struct gpu_queue *queue;
    struct gpu_area *area;
};

struct pipelined_call {
    struct ring input, output;
    size_t block_bytes, segment_bytes, segment_count, depth;
};

static bool open_ring(struct ring *ring, const struct pipelined_call *run, struct error *error)
{
    if (!gpu_queue_acquire(ring->buffer, &ring->queue, error))
        return false;
    ring->area = gpu_pool_acquire(ring->queue, run->depth * ring->blocks * run->segment_bytes);
    return ring->area || error_set(error, "no host memory to stage the buffer in");
}

static bool close_ring(struct ring *ring, struct error *error)
{
    const bool succeeded = gpu_queue_release(ring->queue, error);
    gpu_pool_release(ring->area);
    return succeeded;
}

static size_t slot_index(const struct pipelined_call *run, size_t segment)
{
    return run->depth > 1 ? segment % run->depth : 0;
}

static char *slot_of(const struct pipelined_call *run, const struct ring *ring, size_t segment)
{
    return ring->area ? ring->area->memory + slot_index(run, segment) * ring->blocks * run->segment_bytes
                      : NULL;
}

static size_t bytes_of(const struct pipelined_call *run, size_t segment)
{
    return least_of(run->segment_bytes, run->block_bytes - segment * run->segment_bytes);
}

static void start_copy(const struct pipelined_call *run, const struct ring *ring, size_t segment)
{
    if (!ring->buffer || segment >= run->segment_count)
        return;
    char *slot = slot_of(run, ring, segment), *place = ring->buffer + segment * run->segment_bytes;
    const size_t bytes = bytes_of(run, segment);
    if (ring == &run->input)
        gpu_queue_copy_rows(ring->queue, slot, bytes, place, run->block_bytes, bytes, ring->blocks);
    else
        gpu_queue_copy_rows(ring->queue, place, run->block_bytes, slot, bytes, bytes, ring->blocks);
    gpu_queue_mark(ring->queue, slot_index(run, segment));
}

static void await_slot(const struct pipelined_call *run, const struct ring *ring, size_t segment)
{
    while (!gpu_queue_reached(ring->queue, slot_index(run, segment)))
        continue;
}

static int run_segments(struct communicator *state, const struct pipelined_call *run, struct arguments host,
                        size_t element_bytes)
{
    for (size_t segment = 0; segment < run->depth; segment++)
        start_copy(run, &run->input, segment);
    for (size_t segment = 0; segment < run->segment_count; segment++) {
        await_slot(run, &run->input, segment);
        if (segment >= run->depth)
            await_slot(run, &run->output, segment);
        host.send.address = slot_of(run, &run->input, segment);
        host.receive.address = slot_of(run, &run->output, segment);
        if (host.collective == COLLECTIVE_BCAST)
            host.send.address = host.receive.address =
                run->input.area ? host.send.address : host.receive.address;
        host.send.count = host.receive.count = (MPI_Count)(bytes_of(run, segment) / element_bytes);
        const int status = serve(state, &host, false);
        if (status != MPI_SUCCESS)
            return status;
        start_copy(run, &run->output, segment);
        start_copy(run, &run->input, segment + run->depth);
    }
    return MPI_SUCCESS;
}

/* Depends only on what all ranks share. */
static struct pipelined_call plan(const struct collective_traits *traits, int ranks, size_t block_bytes,
                                  size_t element_bytes, struct pipeline pipeline)
{
    struct pipelined_call run = {.input.blocks = traits->input == BUFFER_EACH ? (size_t)ranks : 1,
                                 .output.blocks = traits->output == BUFFER_EACH ? (size_t)ranks : 1,
                                 .block_bytes = block_bytes};
    const size_t affordable_bytes =
        RING_LIMIT_BYTES / pipeline.depth / most_of(run.input.blocks, run.output.blocks);
    const size_t bytes = least_of(pipeline.segment_bytes, most_of(affordable_bytes, SMALLEST_SEGMENT_BYTES));
    run.segment_bytes = least_of(most_of(bytes - bytes % element_bytes, element_bytes), block_bytes);
    run.segment_count = piece_count(block_bytes, run.segment_bytes);
    run.depth = least_of(pipeline.depth, run.segment_count);
    return run;
}

int device_run_pipelined(struct communicator *state, const struct arguments *arguments,
                         const struct call *call, struct pipeline pipeline, struct error *error)
{
    const struct collective_traits *traits = &collective_traits[arguments->collective];
    struct arguments host = *arguments;
    MPI_Count element_bytes = 1;
    if (traits->reduces)
        mpi.Type_size_x(host.send.type, &element_bytes);
    else
        host.send.type = host.receive.type = mpi.BYTE;
    struct pipelined_call run = plan(traits, state->ranks, call->bytes, (size_t)element_bytes, pipeline);
    const bool has_output = call->output && !(host.collective == COLLECTIVE_BCAST && call->input);
    run.input.buffer = (char *)call->input;
    run.output.buffer =
        has_output && !arguments_receive_in_place(arguments, state->rank) ? call->output : NULL;

    const bool ready = (!call->input || open_ring(&run.input, &run, error)) &&
                       (!has_output || open_ring(&run.output, &run, error));
    int status = ready ? MPI_SUCCESS : MPI_ERR_OTHER;
    if (!device_vote(state, !ready))
        status = run_segments(state, &run, host, (size_t)element_bytes);
    const bool read = close_ring(&run.input, error), written = close_ring(&run.output, error);
    return status == MPI_SUCCESS && !(read && written) ? MPI_ERR_OTHER : status;
}
