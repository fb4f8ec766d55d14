/* Rabenseifner's allreduce. Recursive halving leaves each rank with a finished piece, and recursive
 * doubling puts the pieces together. The nearest ranks in the topology swap the largest halves.
 * Wins for middling and long vectors.
 * Costs 2 log2(P) rounds that move the vector twice in all, and twice more unless P is a power of two. */
#include "algos/patterns/fold.h"
#include "algos/patterns/phases.h"

/* Completes `result` from everyone's `own`, with partners `distance` and more apart. */
static void halve_and_double(struct schedule *schedule, const struct problem *problem,
                             const struct fold *fold, int distance, struct span own, struct span result,
                             struct span room)
{
    if (distance == fold->count) {
        schedule_copy(schedule, result, own);
        return;
    }
    const int peer = placement_rank_at(problem->placement, fold_member(fold, fold->index ^ distance));
    const int kept = (fold->index & distance) != 0;
    const struct buffer own_halves = buffer_split(own, problem->element_bytes, 2);
    const struct buffer result_halves = buffer_split(result, problem->element_bytes, 2);
    const struct span half = buffer_block(&result_halves, kept), theirs = span_slice(room, 0, half.bytes);

    schedule_exchange(schedule, peer, buffer_block(&own_halves, !kept), peer, theirs);
    schedule_reduce(schedule, half, buffer_block(&own_halves, kept), theirs);
    halve_and_double(schedule, problem, fold, 2 * distance, half, half, room);
    schedule_exchange(schedule, peer, half, peer, buffer_block(&result_halves, !kept));
}

static void generate(struct schedule *schedule, const struct problem *problem)
{
    const struct fold fold =
        fold_of(placement_position_of(problem->placement, problem->rank), problem->ranks);
    const struct span own = problem->input.whole, result = problem->output.whole;
    if (fold.partner == FOLD_NOBODY) {
        const size_t half_bytes = buffer_split(result, problem->element_bytes, 2).block_bytes;
        halve_and_double(schedule, problem, &fold, 1, own, result, schedule_scratch(schedule, half_bytes));
        return;
    }
    const int partner = placement_rank_at(problem->placement, fold.partner);
    if (fold.rests) {
        schedule_send(schedule, partner, own);
        schedule_wait(schedule);
        schedule_receive(schedule, partner, result);
    } else {
        const struct span theirs = schedule_scratch(schedule, result.bytes);
        schedule_receive(schedule, partner, theirs);
        schedule_wait(schedule);
        schedule_reduce(schedule, result, own, theirs);
        halve_and_double(schedule, problem, &fold, 1, result, result, theirs);
        schedule_send(schedule, partner, result);
    }
    schedule_wait(schedule);
}

struct cost allreduce_rabenseifner_cost(const struct scale *scale)
{
    const uint64_t folds = cost_folds(scale->ranks), steps = 2 * cost_doublings(scale->ranks) + folds;
    const uint64_t bytes = 2 * (scale->bytes - scale->bytes / scale->nodes);
    return (struct cost){
        steps + folds, steps, bytes + 2 * folds * scale->bytes, bytes, (1 + folds) * scale->bytes,
        scale->bytes};
}

const struct algorithm allreduce_rabenseifner = {
    .collective = COLLECTIVE_ALLREDUCE,
    .name = "rabenseifner",
    .traits = TRAIT_IN_PLACE,
    .race_from_bytes = 2 * KIB,
    .generate = generate,
    .cost = allreduce_rabenseifner_cost,
};
