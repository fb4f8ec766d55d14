/* K-nomial scatter. Each rank gets its subtree's blocks in one message, keeps the first and deals out the
 * rest.
 * Wins for short blocks on many ranks.
 * Costs log_k(P) rounds, and scratch for the subtree's blocks. */
#include "algos/patterns/phases.h"
#include "algos/patterns/tree.h"

static void generate(struct schedule *schedule, const struct problem *problem)
{
    struct tree tree;
    tree_knomial(&tree, problem, problem_radix(problem));
    const struct span own = problem->output.whole;
    const struct span room =
        tree.child_count ? schedule_scratch(schedule, (size_t)tree.own.size * own.bytes) : own;
    const struct buffer row = buffer_of(room, own.bytes);
    if (tree.parent == TREE_NONE) {
        schedule_copy(schedule, own, buffer_block(&problem->input, problem->root));
        struct strided_copy pending = {0};
        for (int index = 1; index < problem->ranks; index++)
            schedule_join_copy(schedule, &pending, buffer_block(&row, index),
                               buffer_block(&problem->input, tree_line_rank(problem, index)));
        schedule_copy_strided(schedule, &pending);
    } else {
        schedule_receive(schedule, tree.parent, row.whole);
        schedule_wait(schedule);
        schedule_copy(schedule, own, buffer_block(&row, 0));
    }
    for (const struct subtree *child = tree.children; child < tree.children + tree.child_count; child++)
        schedule_send(schedule, child->rank, buffer_range(&row, child->first - tree.own.first, child->size));
    schedule_wait(schedule);
}

const struct algorithm scatter_knomial = {
    .collective = COLLECTIVE_SCATTER,
    .name = "knomial",
    .parameters = {RADIX(2, 2, 4, 8)},
    .race_to_bytes = 32 * KIB,
    .generate = generate,
    .cost = gather_knomial_cost,
};
