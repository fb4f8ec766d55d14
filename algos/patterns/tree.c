#include "algos/patterns/tree.h"

/* The positions on one leaf switch. */
struct leaf {
    int start, size;
};

static int switch_of_rank(const struct placement *placement, int rank)
{
    return placement->switch_of[placement_node_of(placement, rank)];
}

/* The leaf that comes `distance` switches after the root's. */
static struct leaf leaf_after_root(const struct problem *problem, int distance)
{
    const struct placement *placement = problem->placement;
    const int index = wrap(switch_of_rank(placement, problem->root) + distance, placement->switches);
    const int start = placement->node_start[placement->switch_start[index]];
    return (struct leaf){start, placement->node_start[placement->switch_start[index + 1]] - start};
}

int tree_line_rank(const struct problem *problem, int index)
{
    const struct placement *placement = problem->placement;
    const struct leaf home = leaf_after_root(problem, 0);
    if (index >= home.size)
        return placement_rank_at(placement, wrap(home.start + index, problem->ranks));
    const int root_offset = placement_position_of(placement, problem->root) - home.start;
    return placement_rank_at(placement, home.start + wrap(root_offset + index, home.size));
}

static int own_line_index(const struct problem *problem)
{
    const struct placement *placement = problem->placement;
    const struct leaf home = leaf_after_root(problem, 0);
    const int index = wrap(placement_position_of(placement, problem->rank) - home.start, problem->ranks);
    return index >= home.size ? index
                              : wrap(placement_position_of(placement, problem->rank) -
                                         placement_position_of(placement, problem->root),
                                     home.size);
}

/* Where that leaf begins in the line; the line's length for the one past the last. */
static int leaf_line_index(const struct problem *problem, int distance)
{
    if (distance == problem->placement->switches)
        return problem->ranks;
    return wrap(leaf_after_root(problem, distance).start - leaf_after_root(problem, 0).start, problem->ranks);
}

static void start_tree(struct tree *tree, int rank, int index)
{
    tree->own = (struct subtree){rank, index, 1};
    tree->parent = tree->node_leader = TREE_NONE;
    tree->child_count = 0;
}

static void add_child(struct tree *tree, const struct problem *problem, int first, int end)
{
    tree->children[tree->child_count++] =
        (struct subtree){tree_line_rank(problem, first), first, end - first};
    tree->own.size += end - first;
}

/* The members of one k-nomial level are either the leaves, or the ranks of the leaf that begins at `base`. */
struct level {
    int count, own;
    bool of_leaves;
    int base;
};

static int level_line_index(const struct problem *problem, struct level level, int64_t member)
{
    const int bounded = (int)(member < level.count ? member : level.count);
    return level.of_leaves ? leaf_line_index(problem, bounded) : level.base + bounded;
}

/* A member's parent has its lowest digit cleared, and its children set one digit below that. */
static void add_knomial_level(struct tree *tree, const struct problem *problem, struct level level, int radix)
{
    int64_t weight = 1;
    while (weight < level.count && level.own % (weight * radix) == 0)
        weight *= radix;
    if (level.own > 0)
        tree->parent = tree_line_rank(
            problem, level_line_index(problem, level, level.own - level.own % (weight * radix)));
    for (weight /= radix; weight > 0; weight /= radix)
        for (int64_t child = level.own + (radix - 1) * weight; child > level.own; child -= weight)
            if (child < level.count)
                add_child(tree, problem, level_line_index(problem, level, child),
                          level_line_index(problem, level, child + weight));
}

void tree_knomial(struct tree *tree, const struct problem *problem, int radix)
{
    const struct placement *placement = problem->placement;
    const int leaf = wrap(switch_of_rank(placement, problem->rank) - switch_of_rank(placement, problem->root),
                          placement->switches);
    const int index = own_line_index(problem), base = leaf_line_index(problem, leaf);
    const struct level leaves = {.count = placement->switches, .own = leaf, .of_leaves = true};
    const struct level ranks = {
        .count = leaf_after_root(problem, leaf).size, .own = index - base, .base = base};
    start_tree(tree, problem->rank, index);
    if (index == base)
        add_knomial_level(tree, problem, leaves, radix);
    add_knomial_level(tree, problem, ranks, radix);
}

/* Where part `part` begins, when the ranks after `top` and before `end` are shared among `fan_out` parts. */
static int part_start(int top, int end, int part, int fan_out)
{
    return top + 1 + (int)((int64_t)(end - top - 1) * part / fan_out);
}

void tree_balanced(struct tree *tree, const struct problem *problem, int fan_out)
{
    const int index = own_line_index(problem);
    start_tree(tree, problem->rank, index);
    int top = fan_out == 1 && index > 0 ? index - 1 : 0, end = problem->ranks;
    while (top != index) {
        int part = 0;
        while (part_start(top, end, part + 1, fan_out) <= index)
            part++;
        tree->parent = tree_line_rank(problem, top);
        const int next_top = part_start(top, end, part, fan_out);
        end = part_start(top, end, part + 1, fan_out);
        top = next_top;
    }
    for (int part = fan_out - 1; part >= 0; part--) {
        const int first = part_start(top, end, part, fan_out), past = part_start(top, end, part + 1, fan_out);
        if (first < past)
            add_child(tree, problem, first, past);
    }
}

void tree_of_nodes(struct tree *tree, const struct problem *problem, int fan_out)
{
    const struct placement *placement = problem->placement;
    const int leader = placement_local_index(placement, problem->root);
    const struct problem nodes = problem_of_leaders(problem);
    tree_balanced(tree, &nodes, fan_out);
    if (placement_member(placement, nodes.rank, leader) != problem->rank)
        start_tree(tree, problem->rank, 0);
    tree->node_leader = leader % placement_node_size(placement, nodes.rank);
    if (tree->parent != TREE_NONE)
        tree->parent = placement_member(placement, tree->parent, leader);
    for (int child = 0; child < tree->child_count; child++)
        tree->children[child].rank = placement_member(placement, tree->children[child].rank, leader);
}
