/* Bruck's alltoall. Write the distance that a block must travel in base radix. There is a round for each
 * digit, in which all blocks with the same value of it travel together. A block with distance d always
 * waits in output block d, so those that travel together lie at a fixed stride.
 * Wins for short blocks on many ranks.
 * Costs log_k(P) rounds of k - 1 messages, and moves each block up to log_k(P) times. */
#include "algos/patterns/phases.h"

struct round {
    size_t weight, next_weight; /* of its digit, and of the one above */
    struct span outgoing, incoming;
};

/* Copies between a message and the blocks that travel `hop` ranks in this round, and returns the message. */
static struct span copy_hop(struct schedule *schedule, const struct problem *problem,
                            const struct round *round, size_t hop, struct span room, bool packs)
{
    const size_t block_bytes = problem->output.block_bytes, run_bytes = round->weight * block_bytes;
    const size_t stride = round->next_weight * block_bytes,
                 runs =
                     ((size_t)problem->ranks - hop + round->next_weight - round->weight) / round->next_weight;
    const struct span blocks = span_slice(problem->output.whole, hop * block_bytes, SIZE_MAX);
    const struct span first = span_slice(blocks, 0, run_bytes),
                      tail = span_slice(blocks, runs * stride, run_bytes);
    const struct span packed = span_slice(room, 0, run_bytes),
                      packed_tail = span_slice(room, runs * run_bytes, tail.bytes);
    const struct strided_copy in = {packed, first, runs, (ptrdiff_t)run_bytes, (ptrdiff_t)stride},
                              out = {first, packed, runs, (ptrdiff_t)stride, (ptrdiff_t)run_bytes};
    schedule_copy_strided(schedule, packs ? &in : &out);
    schedule_copy(schedule, packs ? packed_tail : tail, packs ? tail : packed_tail);
    return span_slice(room, 0, runs * run_bytes + tail.bytes);
}

static void play(struct schedule *schedule, const struct problem *problem, const struct round *round)
{
    const int rank = problem->rank, ranks = problem->ranks;
    const size_t end = least_of((size_t)ranks, round->next_weight);
    for (size_t hop = round->weight, offset = 0; hop < end; hop += round->weight) {
        const struct span message =
            copy_hop(schedule, problem, round, hop, span_slice(round->outgoing, offset, SIZE_MAX), true);
        schedule_receive(schedule, wrap(rank - (int)hop, ranks),
                         span_slice(round->incoming, offset, message.bytes));
        schedule_send(schedule, wrap(rank + (int)hop, ranks), message);
        offset += message.bytes;
    }
    schedule_wait(schedule);
    for (size_t hop = round->weight, offset = 0; hop < end; hop += round->weight)
        offset +=
            copy_hop(schedule, problem, round, hop, span_slice(round->incoming, offset, SIZE_MAX), false)
                .bytes;
}

/* Output block d has come from rank - d. */
static void put_in_place(struct schedule *schedule, const struct problem *problem, struct span room)
{
    const struct buffer *output = &problem->output, copy = buffer_of(room, output->block_bytes);
    const int rank = problem->rank, last = problem->ranks - 1;
    const ptrdiff_t stride = (ptrdiff_t)output->block_bytes;
    schedule_copy(schedule, room, output->whole);
    schedule_copy_strided(schedule, &(struct strided_copy){buffer_block(output, 0), buffer_block(&copy, rank),
                                                           (size_t)rank + 1, stride, -stride});
    schedule_copy_strided(schedule,
                          &(struct strided_copy){buffer_block(output, rank + 1), buffer_block(&copy, last),
                                                 (size_t)(last - rank), stride, -stride});
}

void alltoall_bruck_generate(struct schedule *schedule, const struct problem *problem)
{
    const int rank = problem->rank, rest = problem->ranks - rank;
    struct round round = {.outgoing = schedule_scratch(schedule, problem->input.whole.bytes)};
    round.incoming = schedule_scratch(schedule, problem->input.whole.bytes);
    schedule_copy(schedule, buffer_range(&problem->output, 0, rest),
                  buffer_range(&problem->input, rank, rest));
    schedule_copy(schedule, buffer_range(&problem->output, rest, rank),
                  buffer_range(&problem->input, 0, rank));
    for (round.weight = 1; round.weight < (size_t)problem->ranks; round.weight = round.next_weight) {
        round.next_weight = round.weight * most_of((size_t)problem_radix(problem), 2);
        play(schedule, problem, &round);
    }
    put_in_place(schedule, problem, round.incoming);
}

/* The blocks that one of `count` members sends in all rounds. */
static uint64_t blocks_sent(uint64_t count, uint64_t radix)
{
    uint64_t blocks = 0;
    for (uint64_t weight = 1; weight < count; weight *= radix)
        blocks += count - count / (weight * radix) * weight - least_of(count % (weight * radix), weight);
    return blocks;
}

struct cost alltoall_bruck_cost(const struct scale *scale)
{
    const uint64_t bytes = blocks_sent(scale->nodes, scale->radix) * scale->ppn * scale->ppn * scale->bytes;
    return (struct cost){cost_rounds(scale->ranks, scale->radix),
                         cost_fan_out(scale->ranks, scale->radix),
                         bytes,
                         bytes,
                         (2 * blocks_sent(scale->ranks, scale->radix) + 3 * scale->ranks) * scale->bytes,
                         2 * scale->ranks * scale->bytes};
}

const struct algorithm alltoall_bruck = {
    .collective = COLLECTIVE_ALLTOALL,
    .name = "bruck",
    .parameters = {RADIX(2, 2, 4, 8)},
    .race_to_bytes = 4 * KIB,
    .generate = alltoall_bruck_generate,
    .cost = alltoall_bruck_cost,
};
