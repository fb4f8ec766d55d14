/* Linear gather and gatherv. Every rank sends straight to the root, which keeps a window of receives open.
 * Wins for long blocks, and on few ranks: no block moves twice.
 * Costs P - 1 messages at the root. */
#include "algos/patterns/phases.h"

void gather_linear_generate(struct schedule *schedule, const struct problem *problem)
{
    if (problem->rank == problem->root) {
        for (int distance = 1; distance < problem->ranks; distance++) {
            const int peer = wrap(problem->root + distance, problem->ranks);
            schedule_wait_leaving(schedule, problem_window(problem) - 1);
            schedule_receive(schedule, peer, buffer_block(&problem->output, peer));
        }
        schedule_copy(schedule, buffer_block(&problem->output, problem->root), problem->input.whole);
    } else {
        schedule_send(schedule, problem->root, problem->input.whole);
    }
    schedule_wait(schedule);
}

struct cost gather_linear_cost(const struct scale *scale)
{
    const uint64_t peers = scale->ranks - 1;
    return (struct cost){piece_count(peers, scale->window), peers,
                         .bytes = (scale->ranks - scale->ppn) * scale->bytes};
}

const struct algorithm gather_linear = {
    .collective = COLLECTIVE_GATHER,
    .name = "linear",
    .parameters = {WINDOW(32, 1, 4, 32)},
    .generate = gather_linear_generate,
    .cost = gather_linear_cost,
};

const struct algorithm gatherv_linear = {
    .collective = COLLECTIVE_GATHERV,
    .name = "linear",
    .parameters = {WINDOW(32, 1, 4, 32)},
    .generate = gather_linear_generate,
    .cost = gather_linear_cost,
};
