/* Bruck's allgather and allgatherv. A rank keeps the blocks from its own onwards in a row. Each round it
 * appends the rows of radix - 1 ranks farther on, and at the end it puts the blocks in place.
 * Wins for short blocks at any rank count.
 * Costs log_k(P) rounds of k - 1 messages, and a copy of the result. */
#include "algos/patterns/phases.h"

/* The length of `count` blocks from `first` on, counting round past the last. */
static size_t row_bytes(const struct problem *problem, int first, int count)
{
    const int before_end = count < problem->ranks - first ? count : problem->ranks - first;
    return buffer_range(&problem->output, first, before_end).bytes +
           buffer_range(&problem->output, 0, count - before_end).bytes;
}

static void put_in_place(struct schedule *schedule, const struct problem *problem, struct span row)
{
    struct strided_copy pending = {0};
    size_t offset = 0;
    for (int distance = 0; distance < problem->ranks; distance++) {
        const struct span block =
            buffer_block(&problem->output, wrap(problem->rank + distance, problem->ranks));
        schedule_join_copy(schedule, &pending, block, span_slice(row, offset, block.bytes));
        offset += block.bytes;
    }
    schedule_copy_strided(schedule, &pending);
}

void allgather_bruck_fill_row(struct schedule *schedule, const struct problem *problem)
{
    const int rank = problem->rank, ranks = problem->ranks,
              radix = (int)most_of((size_t)problem_radix(problem), 2);
    const struct span row = problem->input.whole;
    for (int64_t held = 1; held < ranks; held *= radix) {
        for (int distance = (int)held; distance < held * radix && distance < ranks; distance += (int)held) {
            const int count = held < ranks - distance ? (int)held : ranks - distance;
            const int from = wrap(rank + distance, ranks);
            schedule_receive(
                schedule, from,
                span_slice(row, row_bytes(problem, rank, distance), row_bytes(problem, from, count)));
            schedule_send(schedule, wrap(rank - distance, ranks),
                          span_slice(row, 0, row_bytes(problem, rank, count)));
        }
        schedule_wait(schedule);
    }
}

void allgather_bruck_generate(struct schedule *schedule, const struct problem *problem)
{
    struct problem rounds = *problem;
    const struct span row = rounds.input.whole =
        schedule_scratch(schedule, row_bytes(problem, 0, problem->ranks));
    schedule_copy(schedule, span_slice(row, 0, problem->input.whole.bytes), problem->input.whole);
    allgather_bruck_fill_row(schedule, &rounds);
    put_in_place(schedule, problem, row);
}

struct cost allgather_bruck_cost(const struct scale *scale)
{
    const uint64_t all_bytes = scale->ranks * scale->bytes,
                   bytes = scale->ppn * (all_bytes - all_bytes / scale->nodes);
    return (struct cost){cost_rounds(scale->ranks, scale->radix),
                         cost_fan_out(scale->ranks, scale->radix),
                         bytes,
                         bytes,
                         all_bytes,
                         all_bytes};
}

const struct algorithm allgather_bruck = {
    .collective = COLLECTIVE_ALLGATHER,
    .name = "bruck",
    .parameters = {RADIX(2, 2, 4, 8)},
    .race_to_bytes = 16 * KIB,
    .generate = allgather_bruck_generate,
    .cost = allgather_bruck_cost,
};

const struct algorithm allgatherv_bruck = {
    .collective = COLLECTIVE_ALLGATHERV,
    .name = "bruck",
    .parameters = {RADIX(2, 2, 4, 8)},
    .race_to_bytes = 16 * KIB,
    .generate = allgather_bruck_generate,
    .cost = allgather_bruck_cost,
};
