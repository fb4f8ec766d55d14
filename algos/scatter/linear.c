/* Linear scatter and scatterv. The root sends every block straight to its rank, a window of them at a
 * time.
 * Wins for long blocks, and on few ranks: no block moves twice.
 * Costs P - 1 messages at the root. */
#include "algos/patterns/phases.h"

void scatter_linear_generate(struct schedule *schedule, const struct problem *problem)
{
    if (problem->rank == problem->root) {
        for (int distance = 1; distance < problem->ranks; distance++) {
            const int peer = wrap(problem->root + distance, problem->ranks);
            schedule_wait_leaving(schedule, problem_window(problem) - 1);
            schedule_send(schedule, peer, buffer_block(&problem->input, peer));
        }
        schedule_copy(schedule, problem->output.whole, buffer_block(&problem->input, problem->root));
    } else {
        schedule_receive(schedule, problem->root, problem->output.whole);
    }
    schedule_wait(schedule);
}

const struct algorithm scatter_linear = {
    .collective = COLLECTIVE_SCATTER,
    .name = "linear",
    .parameters = {WINDOW(32, 1, 4, 32)},
    .generate = scatter_linear_generate,
    .cost = gather_linear_cost,
};

const struct algorithm scatterv_linear = {
    .collective = COLLECTIVE_SCATTERV,
    .name = "linear",
    .parameters = {WINDOW(32, 1, 4, 32)},
    .generate = scatter_linear_generate,
    .cost = gather_linear_cost,
};
