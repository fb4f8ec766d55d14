/* A window of chunks goes all the way round, side by side, before the next one starts. So a chunk is sent on
 * exactly `window` turns after it began to arrive, and partial results need only a window of scratch. */
#include "algos/patterns/ring.h"

#include "algos/patterns/node.h"

struct ring {
    const struct problem *problem;
    int position, next, previous;
    size_t chunk_bytes, chunks, window;
};

static struct ring ring_of(const struct problem *problem, const struct buffer *buffer)
{
    size_t longest_bytes = 0;
    for (int rank = 0; rank < (buffer->blocks || buffer->by_node ? problem->ranks : 1); rank++)
        longest_bytes = most_of(longest_bytes, buffer_block(buffer, rank).bytes);
    const struct placement *placement = problem->placement;
    const int position = placement_position_of(placement, problem->rank);
    const size_t chunk_bytes = least_of(problem_chunk_bytes(problem), longest_bytes);
    const size_t chunks = piece_count(longest_bytes, chunk_bytes);
    return (struct ring){
        .problem = problem,
        .position = position,
        .next = placement_rank_at(placement, wrap(position + 1, problem->ranks)),
        .previous = placement_rank_at(placement, wrap(position - 1, problem->ranks)),
        .chunk_bytes = chunk_bytes,
        .chunks = chunks,
        .window = least_of(problem_window(problem), chunks),
    };
}

/* A chunk of the block that belongs to the rank `distance` places back. */
static struct span chunk_behind(const struct ring *ring, const struct buffer *buffer, int distance,
                                size_t chunk)
{
    const struct problem *problem = ring->problem;
    const int owner = placement_rank_at(problem->placement, wrap(ring->position - distance, problem->ranks));
    return span_piece(buffer_block(buffer, owner), ring->chunk_bytes, chunk);
}

static void finish_oldest_turn(struct schedule *schedule, const struct ring *ring)
{
    schedule_wait_leaving(schedule, 2 * (ring->window - 1));
}

static void start_turn(struct schedule *schedule, const struct ring *ring, struct span outgoing,
                       struct span incoming)
{
    schedule_receive(schedule, ring->previous, incoming);
    schedule_send(schedule, ring->next, outgoing);
}

static void circulate_chunk(struct schedule *schedule, const struct ring *ring, int informed, int hop,
                            size_t chunk)
{
    const struct problem *problem = ring->problem;
    const struct span nothing = {0}, held = chunk_behind(ring, &problem->output, hop, chunk);
    const struct span awaited = chunk_behind(ring, &problem->output, hop + 1, chunk);
    const bool last = hop == problem->ranks - 1;
    finish_oldest_turn(schedule, ring);
    start_turn(schedule, ring, last || ring->next == informed ? nothing : node_part(schedule, problem, held),
               last || problem->rank == informed ? nothing : node_part(schedule, problem, awaited));
    node_spread(schedule, problem, held);
}

void ring_circulate(struct schedule *schedule, const struct problem *problem, int informed)
{
    const struct ring ring = ring_of(problem, &problem->output);
    /* Only leaders have something to do with the last chunk to arrive. */
    const int hops = problem_leaders(problem) ? problem->ranks : problem->ranks - 1;
    for (size_t first = 0; first < ring.chunks; first += ring.window)
        for (int hop = 0; hop < hops; hop++)
            for (size_t chunk = first; chunk < first + ring.window; chunk++)
                circulate_chunk(schedule, &ring, informed, hop, chunk);
    schedule_wait(schedule);
}

/* One chunk of the window has these two slots for its whole way round. */
struct lane {
    struct span arrival, partial;
};

/* Adds this rank's contribution to what has arrived, if anything has, and returns where the sum is. */
static struct span contribute(struct schedule *schedule, const struct ring *ring, struct lane lane, int hop,
                              size_t chunk)
{
    const struct problem *problem = ring->problem;
    const struct span own =
        node_collect(schedule, problem, lane.partial, chunk_behind(ring, &problem->input, hop + 1, chunk));
    const struct span target =
        hop == problem->ranks - 1
            ? node_part(schedule, problem, span_piece(problem->output.whole, ring->chunk_bytes, chunk))
            : span_slice(lane.partial, 0, own.bytes);
    if (hop > 0)
        schedule_reduce(schedule, target, span_slice(lane.arrival, 0, own.bytes), own);
    else if (problem->ranks == 1)
        schedule_copy(schedule, target, own);
    return hop > 0 ? target : own;
}

static void reduce_chunk(struct schedule *schedule, const struct ring *ring, struct lane lane, int hop,
                         size_t chunk)
{
    const struct problem *problem = ring->problem;
    finish_oldest_turn(schedule, ring);
    const struct span sum = contribute(schedule, ring, lane, hop, chunk);
    if (hop == problem->ranks - 1) {
        start_turn(schedule, ring, (struct span){0}, (struct span){0});
        return;
    }
    const struct span awaited =
        node_part(schedule, problem, chunk_behind(ring, &problem->input, hop + 2, chunk));
    start_turn(schedule, ring, sum, span_slice(lane.arrival, 0, awaited.bytes));
}

void ring_reduce_scatter(struct schedule *schedule, const struct problem *problem)
{
    const struct ring ring = ring_of(problem, &problem->input);
    const struct span slots = schedule_scratch(schedule, 2 * ring.window * ring.chunk_bytes);
    for (size_t first = 0; first < ring.chunks; first += ring.window)
        for (int hop = 0; hop < problem->ranks; hop++)
            for (size_t index = 0; index < ring.window; index++) {
                const struct lane lane = {span_piece(slots, ring.chunk_bytes, 2 * index),
                                          span_piece(slots, ring.chunk_bytes, 2 * index + 1)};
                reduce_chunk(schedule, &ring, lane, hop, first + index);
            }
    schedule_wait(schedule);
}

void ring_allreduce(struct schedule *schedule, const struct problem *problem)
{
    const struct buffer result = buffer_split(problem->output.whole, problem->element_bytes, problem->ranks);
    struct problem phase = *problem;
    phase.input = buffer_split(problem->input.whole, problem->element_bytes, problem->ranks);
    phase.output.whole = buffer_block(&result, problem->rank);
    schedule_phase(schedule, ring_reduce_scatter, &phase);
    phase.output = result;
    if (problem->placement->cabled)
        phase.placement = problem->placement->cabled;
    ring_circulate(schedule, &phase, RING_NOBODY);
}

struct cost ring_circulate_cost(const struct scale *scale)
{
    const uint64_t chunks = piece_count(scale->bytes, scale->chunk);
    return cost_times((struct cost){piece_count(chunks, scale->window), chunks, .bytes = scale->bytes},
                      scale->ranks - 1);
}

/* Floating-point reductions go round in rank order, whatever the cabling. */
struct cost ring_reduce_scatter_cost(const struct scale *scale)
{
    struct cost cost = ring_circulate_cost(scale);
    const uint64_t longest_bytes = scale->bytes * scale->ranks; /* of varying blocks with this mean */
    const uint64_t chunk = least_of(scale->chunk, longest_bytes);
    cost.far_bytes = cost.local_bytes = cost.bytes;
    cost.scratch_bytes = 2 * least_of(scale->window, piece_count(longest_bytes, chunk)) * chunk;
    return cost;
}

struct scale ring_scale_of_blocks(const struct scale *scale)
{
    struct scale blocks = *scale;
    blocks.bytes = piece_count(scale->bytes, scale->ranks);
    return blocks;
}

struct cost ring_allreduce_cost(const struct scale *scale)
{
    const struct scale blocks = ring_scale_of_blocks(scale);
    return cost_then(ring_reduce_scatter_cost(&blocks), ring_circulate_cost(&blocks));
}
