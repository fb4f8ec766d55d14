/* Shift and windowed alltoall, alltoallv and alltoallw. In step s a rank sends to the one s ahead and
 * receives from the one s behind. `shift` keeps close to that pace. `windowed` starts a window of whole
 * blocks at once, and with a window of P or more it posts everything. `shift` wins for long blocks when rank
 * order suits the fabric; `windowed` for middling blocks, and on fabrics that share links fairly or route
 * adaptively. Both cost P - 1 messages of one block. */
#include "algos/patterns/exchange.h"

static void generate(struct schedule *schedule, const struct problem *problem)
{
    const int rank = problem->rank, ranks = problem->ranks;
    for (int step = 1; step < ranks; step++)
        exchange_step(schedule, problem, wrap(rank + step, ranks), wrap(rank - step, ranks));
    exchange_finish(schedule, problem);
}

#define SHIFT "shift", .parameters = {EXCHANGE_PARAMETERS}, .generate = generate, .cost = exchange_cost
#define WINDOWED                                                                                             \
    "windowed", .parameters = {WINDOW(32, 4, 32, 65536)}, .generate = generate, .cost = exchange_cost

const struct algorithm alltoall_shift = {COLLECTIVE_ALLTOALL, SHIFT, .race_from_bytes = KIB};
const struct algorithm alltoallv_shift = {COLLECTIVE_ALLTOALLV, SHIFT};
const struct algorithm alltoallw_shift = {COLLECTIVE_ALLTOALLW, SHIFT};
const struct algorithm alltoall_windowed = {COLLECTIVE_ALLTOALL, WINDOWED};
const struct algorithm alltoallv_windowed = {COLLECTIVE_ALLTOALLV, WINDOWED};
const struct algorithm alltoallw_windowed = {COLLECTIVE_ALLTOALLW, WINDOWED};
