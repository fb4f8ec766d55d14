/* Recursive doubling scan and exscan. Ranks swap the totals of their aligned blocks with partners 1, 2, 4...
 * apart, and put each total from the left in front of their result. That is the fixed tree.
 * Wins between nodes. Costs log2(P) exchanges of the whole vector. */
#include "algos/schedule.h"

/* Whether the total of the rank's block of `size` ranks goes anywhere: some rank lies to its right. */
static bool is_needed(const struct problem *problem, int rank, int size)
{
    return (rank | (size - 1)) + 1 < problem->ranks;
}

static void scan(struct schedule *schedule, const struct problem *problem, bool is_inclusive)
{
    const int rank = problem->rank;
    const struct span nothing = {0}, result = problem->output.whole, input = problem->input.whole;
    const struct span theirs = schedule_scratch(schedule, input.bytes),
                      kept = schedule_scratch(schedule, input.bytes);
    struct span total = input, prefix = is_inclusive ? input : nothing;
    for (int size = 1; size < problem->ranks; size *= 2) {
        const int peer = rank ^ size;
        if (peer >= problem->ranks)
            continue;
        const bool is_left = rank < peer, totals = is_needed(problem, rank, 2 * size);
        schedule_exchange(schedule, peer, is_left || totals ? total : nothing, peer,
                          !is_left || totals ? theirs : nothing);
        if (totals) {
            schedule_reduce(schedule, kept, is_left ? total : theirs, is_left ? theirs : total);
            total = kept;
        }
        if (is_left)
            continue;
        if (prefix.bytes)
            schedule_reduce(schedule, result, theirs, prefix);
        else
            schedule_copy(schedule, result, theirs);
        prefix = result;
    }
    if (rank == 0 && is_inclusive)
        schedule_copy(schedule, result, input);
}

static void generate_inclusive(struct schedule *schedule, const struct problem *problem)
{
    scan(schedule, problem, true);
}

static void generate_exclusive(struct schedule *schedule, const struct problem *problem)
{
    scan(schedule, problem, false);
}

static struct cost cost(const struct scale *scale)
{
    const uint64_t steps = cost_rounds(scale->ranks, 2),
                   bytes = cost_rounds(scale->nodes, 2) * scale->ppn * scale->bytes;
    return (struct cost){steps, steps, bytes, bytes, 2 * steps * scale->bytes, 2 * scale->bytes};
}

#define DOUBLING "recursive_doubling", .traits = TRAIT_IN_PLACE | TRAIT_RANK_ORDER | TRAIT_FIXED_TREE

const struct algorithm scan_recursive_doubling = {COLLECTIVE_SCAN, DOUBLING, .generate = generate_inclusive,
                                                  .cost = cost};
const struct algorithm exscan_recursive_doubling = {COLLECTIVE_EXSCAN, DOUBLING,
                                                    .generate = generate_exclusive, .cost = cost};
