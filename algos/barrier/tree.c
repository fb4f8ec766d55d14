/* Tree barrier. Arrivals climb a k-nomial tree, and the release comes back down it.
 * Wins where messages are dear, as with many ranks behind one adapter.
 * Costs 2 log_k(P) rounds, but only 2 (P - 1) messages in all. */
#include "algos/patterns/tree.h"

static void generate(struct schedule *schedule, const struct problem *problem)
{
    struct tree tree;
    tree_knomial(&tree, problem, problem_radix(problem));
    for (int child = 0; child < tree.child_count; child++)
        schedule_expect_signal(schedule, tree.children[child].rank);
    schedule_wait(schedule);
    if (tree.parent != TREE_NONE) {
        schedule_expect_signal(schedule, tree.parent);
        schedule_signal(schedule, tree.parent);
        schedule_wait(schedule);
    }
    for (int child = 0; child < tree.child_count; child++)
        schedule_signal(schedule, tree.children[child].rank);
    schedule_wait(schedule);
}

static struct cost cost(const struct scale *scale)
{
    return (struct cost){2 * cost_rounds(scale->ranks, scale->radix),
                         .messages = cost_fan_out(scale->ranks, scale->radix)};
}

const struct algorithm barrier_tree = {
    .collective = COLLECTIVE_BARRIER,
    .name = "tree",
    .parameters = {RADIX(4, 2, 4, 8)},
    .generate = generate,
    .cost = cost,
};
