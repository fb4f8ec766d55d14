#include "algos/patterns/exchange.h"

void exchange_step(struct schedule *schedule, const struct problem *problem, int to, int from)
{
    const struct span nothing = {0};
    const struct span outgoing = to == EXCHANGE_IDLE ? nothing : buffer_block(&problem->input, to);
    const struct span incoming = from == EXCHANGE_IDLE ? nothing : buffer_block(&problem->output, from);
    const size_t chunk_bytes = problem_chunk_bytes(problem);
    const size_t chunks = piece_count(most_of(outgoing.bytes, incoming.bytes), chunk_bytes);
    for (size_t chunk = 0; chunk < chunks; chunk++) {
        schedule_receive(schedule, from, span_piece(incoming, chunk_bytes, chunk));
        schedule_send(schedule, to, span_piece(outgoing, chunk_bytes, chunk));
        schedule_wait_leaving(schedule, 2 * (problem_window(problem) - 1));
    }
}

void exchange_finish(struct schedule *schedule, const struct problem *problem)
{
    schedule_copy(schedule, buffer_block(&problem->output, problem->rank),
                  buffer_block(&problem->input, problem->rank));
    schedule_wait(schedule);
}

struct cost exchange_cost(const struct scale *scale)
{
    const uint64_t messages = (scale->ranks - 1) * piece_count(scale->bytes, scale->chunk);
    const uint64_t bytes = scale->ppn * (scale->ranks - scale->ppn) * scale->bytes;
    return (struct cost){piece_count(messages, scale->window), messages, bytes, .far_bytes = bytes};
}
