/* Pairwise alltoall. In each step the ranks pair off and swap blocks: by exclusive or when P is a power of
 * two, and otherwise so that the two ranks add up to the step.
 * Wins for long blocks where traffic in both directions between two ranks is cheapest.
 * Costs P - 1 steps of one block, or P. */
#include "algos/patterns/exchange.h"

static void generate(struct schedule *schedule, const struct problem *problem)
{
    const int rank = problem->rank, ranks = problem->ranks;
    const bool power_of_two = (ranks & (ranks - 1)) == 0;
    for (int step = 0; step < ranks; step++) {
        const int peer = power_of_two ? rank ^ step : wrap(step - rank, ranks);
        if (peer != rank)
            exchange_step(schedule, problem, peer, peer);
    }
    exchange_finish(schedule, problem);
}

const struct algorithm alltoall_pairwise = {
    .collective = COLLECTIVE_ALLTOALL,
    .name = "pairwise",
    .parameters = {CHUNK(MIB, 4 * KIB, MIB), WINDOW(1, 1, 8)},
    .race_from_bytes = KIB,
    .generate = generate,
    .cost = exchange_cost,
};
