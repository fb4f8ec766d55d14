/* Recursive halving reduce-scatter, for equal or varying blocks. Partners P/2, P/4... apart each hand over
 * the half of their blocks that the other will finish.
 * Wins for short and middling blocks.
 * Costs log2(P) rounds that move the input once in all, and once more unless P is a power of two. */
#include "algos/patterns/fold.h"
#include "algos/patterns/phases.h"

void reduce_scatter_recursive_halving_generate(struct schedule *schedule, const struct problem *problem)
{
    const struct fold fold = fold_of(problem->rank, problem->ranks);
    const struct span input = buffer_range(&problem->input, 0, problem->ranks);
    if (fold.rests) {
        schedule_send(schedule, fold.partner, input);
        schedule_wait(schedule);
        schedule_receive(schedule, fold.partner, problem->output.whole);
        schedule_wait(schedule);
        return;
    }
    struct buffer sums = problem->input, theirs = problem->input;
    sums.whole = schedule_scratch(schedule, input.bytes);
    theirs.whole = schedule_scratch(schedule, input.bytes);
    const struct buffer *own = &problem->input;
    if (fold.partner != FOLD_NOBODY) {
        schedule_receive(schedule, fold.partner, theirs.whole);
        schedule_wait(schedule);
        schedule_reduce(schedule, sums.whole, input, theirs.whole);
        own = &sums;
    }
    for (int distance = fold.count / 2; distance > 0; distance /= 2) {
        const int peer = fold_member(&fold, fold.index ^ distance);
        const struct span arrived = fold_range(&fold, &theirs, fold.index, distance);
        schedule_exchange(schedule, peer, fold_range(&fold, own, fold.index ^ distance, distance), peer,
                          arrived);
        schedule_reduce(schedule, fold_range(&fold, &sums, fold.index, distance),
                        fold_range(&fold, own, fold.index, distance), arrived);
        own = &sums;
    }
    if (fold.partner != FOLD_NOBODY)
        schedule_send(schedule, fold.partner, buffer_range(own, fold.partner, 1));
    schedule_copy(schedule, problem->output.whole, buffer_range(own, problem->rank, 1));
    schedule_wait(schedule);
}

struct cost reduce_scatter_recursive_halving_cost(const struct scale *scale)
{
    const uint64_t folds = cost_folds(scale->ranks), steps = cost_doublings(scale->ranks) + folds;
    const uint64_t input_bytes = scale->ranks * scale->bytes,
                   bytes = scale->ppn * (input_bytes - input_bytes / scale->nodes);
    return (struct cost){steps + folds,  steps, bytes + folds * input_bytes, bytes, (1 + folds) * input_bytes,
                         2 * input_bytes};
}

const struct algorithm reduce_scatter_block_recursive_halving = {
    .collective = COLLECTIVE_REDUCE_SCATTER_BLOCK,
    .name = "recursive_halving",
    .traits = TRAIT_IN_PLACE,
    .race_to_bytes = 128 * KIB,
    .generate = reduce_scatter_recursive_halving_generate,
    .cost = reduce_scatter_recursive_halving_cost,
};

const struct algorithm reduce_scatter_recursive_halving = {
    .collective = COLLECTIVE_REDUCE_SCATTER,
    .name = "recursive_halving",
    .traits = TRAIT_IN_PLACE,
    .race_to_bytes = 128 * KIB,
    .generate = reduce_scatter_recursive_halving_generate,
    .cost = reduce_scatter_recursive_halving_cost,
};
