/* Bruck's alltoall. Write the distance that a block must travel in base radix. There is a round for each
 * digit, in which all blocks with the same value of it travel together. A block with distance d always
 * waits in output block rank - d, which is where the last one belongs.
 * Wins for short blocks on many ranks.
 * Costs log_k(P) rounds of k - 1 messages, and moves each block up to log_k(P) times. */
#include "algos/patterns/phases.h"

struct round {
    int64_t weight, next_weight; /* of its digit, and of the one above */
    struct span outgoing, incoming;
};

static struct span resting_place(const struct problem *problem, int64_t distance)
{
    return buffer_block(&problem->output, wrap(problem->rank - (int)distance, problem->ranks));
}

/* The next distance with the same value of the round's digit. */
static int64_t next_distance(const struct round *round, int64_t distance)
{
    return distance + 1 + ((distance + 1) % round->weight ? 0 : round->next_weight - round->weight);
}

static void start_round(struct schedule *schedule, const struct problem *problem, const struct round *round)
{
    const int rank = problem->rank, ranks = problem->ranks;
    const size_t block_bytes = problem->input.block_bytes;
    size_t end = 0;
    for (int64_t hop = round->weight; hop < ranks && hop < round->next_weight; hop += round->weight) {
        const size_t start = end;
        for (int64_t distance = hop; distance < ranks; distance = next_distance(round, distance)) {
            const bool has_moved = distance % round->weight != 0;
            schedule_copy(schedule, span_slice(round->outgoing, end, block_bytes),
                          has_moved ? resting_place(problem, distance)
                                    : buffer_block(&problem->input, wrap(rank + (int)distance, ranks)));
            end += block_bytes;
        }
        schedule_receive(schedule, wrap(rank - (int)hop, ranks),
                         span_slice(round->incoming, start, end - start));
        schedule_send(schedule, wrap(rank + (int)hop, ranks),
                      span_slice(round->outgoing, start, end - start));
    }
}

static void finish_round(struct schedule *schedule, const struct problem *problem, const struct round *round)
{
    const int ranks = problem->ranks;
    size_t index = 0;
    schedule_wait(schedule);
    for (int64_t hop = round->weight; hop < ranks && hop < round->next_weight; hop += round->weight)
        for (int64_t distance = hop; distance < ranks; distance = next_distance(round, distance))
            schedule_copy(schedule, resting_place(problem, distance),
                          span_piece(round->incoming, problem->input.block_bytes, index++));
}

void alltoall_bruck_generate(struct schedule *schedule, const struct problem *problem)
{
    struct round round = {.outgoing = schedule_scratch(schedule, problem->input.whole.bytes)};
    round.incoming = schedule_scratch(schedule, problem->input.whole.bytes);
    schedule_copy(schedule, resting_place(problem, 0), buffer_block(&problem->input, problem->rank));
    for (round.weight = 1; round.weight < problem->ranks; round.weight = round.next_weight) {
        round.next_weight = round.weight * (int64_t)most_of((size_t)problem_radix(problem), 2);
        start_round(schedule, problem, &round);
        finish_round(schedule, problem, &round);
    }
}

const struct algorithm alltoall_bruck = {
    .collective = COLLECTIVE_ALLTOALL,
    .name = "bruck",
    .parameters = {RADIX(2, 2, 4, 8)},
    .race_to_bytes = 4 * KIB,
    .generate = alltoall_bruck_generate,
};
