/* K-nomial gather. Each rank collects its subtree's blocks in a row and sends them up as one message.
 * Wins for short blocks on many ranks.
 * Costs log_k(P) rounds, and scratch for the subtree's blocks. */
#include "algos/patterns/phases.h"
#include "algos/patterns/tree.h"

static void generate(struct schedule *schedule, const struct problem *problem)
{
    struct tree tree;
    tree_knomial(&tree, problem, problem_radix(problem));
    const struct span own = problem->input.whole;
    const struct span room =
        tree.child_count ? schedule_scratch(schedule, (size_t)tree.own.size * own.bytes) : own;
    const struct buffer row = buffer_of(room, own.bytes);
    for (const struct subtree *child = tree.children; child < tree.children + tree.child_count; child++)
        schedule_receive(schedule, child->rank,
                         buffer_range(&row, child->first - tree.own.first, child->size));
    schedule_copy(schedule, buffer_block(&row, 0), own);
    schedule_wait(schedule);

    if (tree.parent != TREE_NONE) {
        schedule_send(schedule, tree.parent, row.whole);
        schedule_wait(schedule);
        return;
    }
    struct strided_copy pending = {0};
    for (int index = 0; index < problem->ranks; index++)
        schedule_join_copy(schedule, &pending, buffer_block(&problem->output, tree_line_rank(problem, index)),
                           buffer_block(&row, index));
    schedule_copy_strided(schedule, &pending);
}

struct cost gather_knomial_cost(const struct scale *scale)
{
    const uint64_t all_bytes = scale->ranks * scale->bytes;
    return (struct cost){cost_rounds(scale->ranks, scale->radix), cost_fan_out(scale->ranks, scale->radix),
                         all_bytes - all_bytes / scale->nodes, .local_bytes = all_bytes, all_bytes};
}

const struct algorithm gather_knomial = {
    .collective = COLLECTIVE_GATHER,
    .name = "knomial",
    .parameters = {RADIX(2, 2, 4, 8)},
    .race_to_bytes = 32 * KIB,
    .generate = generate,
    .cost = gather_knomial_cost,
};
