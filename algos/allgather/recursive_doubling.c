/* Recursive doubling allgather. Ranks swap all that they have with partners 1, 2, 4... apart, straight in
 * the output.
 * Wins for short and middling blocks when P is a power of two.
 * Costs log2(P) rounds; at other counts two more, one of them with the whole result. */
#include "algos/patterns/fold.h"

/* A resting rank gets everything but its own block, which may be its input. */
static void serve_resting_rank(struct schedule *schedule, const struct problem *problem,
                               const struct fold *fold)
{
    const int resting = fold->rests ? problem->rank : fold->partner;
    const struct span sides[] = {buffer_range(&problem->output, 0, resting),
                                 buffer_range(&problem->output, resting + 1, problem->ranks - resting - 1)};
    for (int side = 0; side < 2; side++)
        (fold->rests ? schedule_receive : schedule_send)(schedule, fold->partner, sides[side]);
    schedule_wait(schedule);
}

static void generate(struct schedule *schedule, const struct problem *problem)
{
    const struct fold fold = fold_of(problem->rank, problem->ranks);
    const struct buffer *output = &problem->output;
    schedule_copy(schedule, buffer_block(output, problem->rank), problem->input.whole);
    if (fold.rests)
        schedule_send(schedule, fold.partner, problem->input.whole);
    else if (fold.partner != FOLD_NOBODY)
        schedule_receive(schedule, fold.partner, buffer_block(output, fold.partner));
    schedule_wait(schedule);

    for (int distance = 1; distance < fold.count && !fold.rests; distance *= 2) {
        const int peer = fold_member(&fold, fold.index ^ distance);
        schedule_exchange(schedule, peer, fold_range(&fold, output, fold.index, distance), peer,
                          fold_range(&fold, output, fold.index ^ distance, distance));
    }
    if (fold.partner != FOLD_NOBODY)
        serve_resting_rank(schedule, problem, &fold);
}

static struct cost cost(const struct scale *scale)
{
    const uint64_t folds = cost_folds(scale->ranks), steps = cost_doublings(scale->ranks) + 2 * folds;
    const uint64_t all_bytes = scale->ranks * scale->bytes,
                   bytes = scale->ppn * (all_bytes - all_bytes / scale->nodes);
    return (struct cost){steps, steps, bytes + folds * all_bytes, .far_bytes = bytes};
}

const struct algorithm allgather_recursive_doubling = {
    .collective = COLLECTIVE_ALLGATHER,
    .name = "recursive_doubling",
    .race_to_bytes = 256 * KIB,
    .generate = generate,
    .cost = cost,
};
