/* Recursive doubling allreduce. Ranks swap and combine whole vectors with partners 1, 2, 4... apart. Both
 * put the lower rank's operand first, so they get the same bits.
 * Wins for short vectors.
 * Costs log2(P) exchanges of the whole vector, and two more transfers unless P is a power of two. */
#include "algos/patterns/fold.h"
#include "algos/patterns/phases.h"

void allreduce_recursive_doubling_generate(struct schedule *schedule, const struct problem *problem)
{
    const struct fold fold = fold_of(problem->rank, problem->ranks);
    const struct span result = problem->output.whole;
    struct span own = problem->input.whole;
    if (fold.rests) {
        schedule_send(schedule, fold.partner, own);
        schedule_wait(schedule);
        schedule_receive(schedule, fold.partner, result);
        schedule_wait(schedule);
        return;
    }
    const struct span theirs = schedule_scratch(schedule, result.bytes);
    if (fold.partner != FOLD_NOBODY) {
        schedule_receive(schedule, fold.partner, theirs);
        schedule_wait(schedule);
        schedule_reduce(schedule, result, own, theirs);
        own = result;
    }
    for (int distance = 1; distance < fold.count; distance *= 2) {
        const int peer = fold_member(&fold, fold.index ^ distance);
        schedule_exchange(schedule, peer, own, peer, theirs);
        if (peer < problem->rank)
            schedule_reduce(schedule, result, theirs, own);
        else
            schedule_reduce(schedule, result, own, theirs);
        own = result;
    }
    schedule_copy(schedule, result, own);
    if (fold.partner != FOLD_NOBODY) {
        schedule_send(schedule, fold.partner, result);
        schedule_wait(schedule);
    }
}

struct cost allreduce_recursive_doubling_cost(const struct scale *scale)
{
    const uint64_t folds = cost_folds(scale->ranks), steps = cost_doublings(scale->ranks) + folds;
    const uint64_t bytes = cost_doublings(scale->nodes) * scale->ppn * scale->bytes;
    return (struct cost){steps + folds,        steps,       bytes + 2 * folds * scale->bytes, bytes,
                         steps * scale->bytes, scale->bytes};
}

const struct algorithm allreduce_recursive_doubling = {
    .collective = COLLECTIVE_ALLREDUCE,
    .name = "recursive_doubling",
    .traits = TRAIT_IN_PLACE | TRAIT_RANK_ORDER,
    .race_to_bytes = 128 * KIB,
    .generate = allreduce_recursive_doubling_generate,
    .cost = allreduce_recursive_doubling_cost,
};
