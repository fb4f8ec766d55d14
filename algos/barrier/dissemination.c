/* Dissemination barrier. In each round a rank signals radix - 1 others, each round radix times farther
 * away, until it has heard from everyone at some remove.
 * Wins on most networks: it has the fewest rounds.
 * Costs log_k(P) rounds of k - 1 messages on every rank. */
#include "algos/patterns/phases.h"

void barrier_dissemination_generate(struct schedule *schedule, const struct problem *problem)
{
    const int rank = problem->rank, ranks = problem->ranks, radix = problem_radix(problem);
    for (int64_t stride = 1; stride < ranks; stride *= radix) {
        for (int64_t distance = stride; distance < stride * radix && distance < ranks; distance += stride) {
            schedule_expect_signal(schedule, wrap(rank - (int)distance, ranks));
            schedule_signal(schedule, wrap(rank + (int)distance, ranks));
        }
        schedule_wait(schedule);
    }
}

struct cost barrier_dissemination_cost(const struct scale *scale)
{
    return (struct cost){cost_rounds(scale->ranks, scale->radix),
                         .messages = cost_fan_out(scale->ranks, scale->radix)};
}

const struct algorithm barrier_dissemination = {
    .collective = COLLECTIVE_BARRIER,
    .name = "dissemination",
    .parameters = {RADIX(2, 2, 4, 8)},
    .generate = barrier_dissemination_generate,
    .cost = barrier_dissemination_cost,
};
