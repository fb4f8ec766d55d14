#include "algos/levels/share.h"

#include "algos/shm/patterns.h"

struct share {
    struct shm *shm;
    const struct hierarchy *hierarchy;
    int root_position; /* or LEVELS_ALL */
    size_t bytes;
    bool concatenates; /* a group's value is its members' blocks; otherwise it is one block */
    bool may_follow;
    char *values;
};

static struct share share_of(struct shm *shm, const struct hierarchy *hierarchy, int root, bool concatenates)
{
    return (struct share){shm, hierarchy,    root == LEVELS_ALL ? root : hierarchy->position_of[root],
                          1,   concatenates, .values = levels_buffer(0)};
}

/* The position that a group's value goes to, if only the root needs the result. */
static int collector_of(const struct share *share, int level, int group)
{
    const struct level *groups = &share->hierarchy->levels[level];
    return level_holds(groups, group, share->root_position) ? share->root_position : groups->starts[group];
}

static bool gets_value(const struct share *share, int level)
{
    return share->root_position == LEVELS_ALL ||
           collector_of(share, level, share->hierarchy->levels[level].own) ==
               hierarchy_position(share->hierarchy);
}

/* Where the value of a child of this member's group belongs. Those of consecutive children are adjacent. */
static char *value_of(const struct share *share, int level, int child)
{
    const struct level *groups = &share->hierarchy->levels[level];
    return share->values + share->bytes * (size_t)(share->concatenates
                                                       ? groups[-1].starts[child]
                                                       : child - groups->first_children[groups->own]);
}

static size_t bytes_of(const struct share *share, int level, int first, int end)
{
    return (size_t)(value_of(share, level, end) - value_of(share, level, first));
}

/* Readers with different `turn`s ask different members, since a line serves its readers one after another. */
static void fetch_child(const struct share *share, const struct shm_round *round, int level, int child,
                        int turn)
{
    const struct level *children = &share->hierarchy->levels[level - 1];
    const int position = share->root_position == LEVELS_ALL
                             ? children->starts[child] + turn % level_size(children, child)
                             : collector_of(share, level - 1, child);
    lines_get(round, share->hierarchy->member_at[position], 0, value_of(share, level, child),
              bytes_of(share, level, child, child + 1));
}

/* The first of the children that fall to one member of this member's lowest group. */
static int first_of_helper(const struct share *share, int level, int helper)
{
    const struct level *groups = &share->hierarchy->levels[level], *lowest = &share->hierarchy->levels[1];
    const int first = groups->first_children[groups->own],
              count = groups->first_children[groups->own + 1] - first;
    return first + helper * count / level_size(lowest, lowest->own);
}

static void fetch_with_helpers(const struct share *share, struct shm_round *round, int level,
                               size_t child_bytes)
{
    const struct hierarchy *hierarchy = share->hierarchy;
    const struct level *groups = &hierarchy->levels[level], *lowest = &hierarchy->levels[1];
    const int start = lowest->starts[lowest->own], helpers = level_size(lowest, lowest->own),
              own = hierarchy_position(hierarchy) - start;
    const bool helps = share->root_position == LEVELS_ALL ||
                       level_holds(lowest, lowest->own, collector_of(share, level, groups->own));
    const int first = first_of_helper(share, level, own),
              end = helps ? first_of_helper(share, level, own + 1) : first;
    for (int child = first; child < end; child++)
        fetch_child(share, round, level, child, lowest->own);
    round_close(round);

    const size_t most_bytes = child_bytes * (size_t)((groups->most_children - 1) / lowest->smallest + 1);
    inline_open(round, share->shm, 1, least_of(most_bytes, share->bytes * (size_t)groups->largest));
    if (first < end)
        lines_put(round, 0, value_of(share, level, first), bytes_of(share, level, first, end));
    for (int step = 1; step < helpers && gets_value(share, level); step++) {
        const int helper = (own + step) % helpers, from = first_of_helper(share, level, helper);
        const size_t bytes = bytes_of(share, level, from, first_of_helper(share, level, helper + 1));
        if (bytes)
            lines_get(round, hierarchy->member_at[start + helper], 0, value_of(share, level, from), bytes);
    }
}

static void fetch_siblings(const struct share *share, const struct shm_round *round, int level)
{
    const struct level *groups = &share->hierarchy->levels[level], *children = groups - 1;
    const int first = groups->first_children[groups->own], end = groups->first_children[groups->own + 1];
    for (int child = children->own; (child = child + 1 < end ? child + 1 : first) != children->own;)
        fetch_child(share, round, level, child,
                    hierarchy_position(share->hierarchy) - children->starts[children->own]);
}

/* Brings the values of all the group's children to the members that get the group's. Returns false to follow.
 */
static bool share_level(const struct share *share, int level)
{
    struct shm *shm = share->shm;
    const struct hierarchy *hierarchy = share->hierarchy;
    const struct level *groups = &hierarchy->levels[level], *children = groups - 1;
    const size_t child_bytes = share->bytes * (size_t)(share->concatenates ? children->largest : 1);
    const bool has_helpers =
        level > hierarchy->cache_level && hierarchy->cache_level > 0 && groups->most_children > 2;
    struct shm_round round;
    inline_open(&round, shm, 1, child_bytes);
    if (level == 1 && share->may_follow) {
        if (round_follow(&round, shm_leader(shm, shm->rank), 0))
            return false;
    } else if (gets_value(share, level - 1)) {
        lines_put(&round, 0, value_of(share, level, children->own),
                  bytes_of(share, level, children->own, children->own + 1));
    }
    if (has_helpers)
        fetch_with_helpers(share, &round, level, child_bytes);
    else if (gets_value(share, level))
        fetch_siblings(share, &round, level);
    round_close(&round);
    return true;
}

void share_barrier(struct shm *shm, const struct hierarchy *hierarchy)
{
    const struct share share = share_of(shm, hierarchy, LEVELS_ALL, false);
    for (int level = 1; level <= hierarchy->top; level++)
        share_level(&share, level);
    wait_report_release(shm, 0);
}

/* Returns where the group's value is. */
static const char *combine_children(const struct share *share, int level, const struct reduction *reduction)
{
    const struct level *groups = &share->hierarchy->levels[level];
    const int first = groups->first_children[groups->own], end = groups->first_children[groups->own + 1];
    struct combiner combiner;
    levels_combine_start(&combiner, share->hierarchy, level, reduction, levels_buffer(1), share->bytes);
    for (int child = first; child < end; child++)
        levels_combine_add(&combiner, share->hierarchy, level, child, value_of(share, level, child));
    // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.UndefReturn): no group is empty
    return combiner.stack[0];
}

void share_reduce(struct shm *shm, const struct hierarchy *hierarchy, const struct call *call, int root)
{
    struct share share = share_of(shm, hierarchy, root, false);
    const size_t chunk_bytes = levels_chunk_bytes(levels_inline_limit(shm), shm->ranks);
    for (size_t offset = 0; offset < call->bytes; offset += chunk_bytes) {
        share.bytes = least_of(call->bytes - offset, chunk_bytes);
        const char *value = call->input + offset;
        for (int level = 1; level <= hierarchy->top; level++) {
            if (gets_value(&share, level - 1))
                memmove(value_of(&share, level, hierarchy->levels[level - 1].own), value, share.bytes);
            share_level(&share, level);
            if (gets_value(&share, level))
                value = combine_children(&share, level, call->reduction);
        }
        if (gets_value(&share, hierarchy->top))
            copy_bytes(call->output + offset, value, share.bytes);
        wait_report_release(shm, 0);
    }
}

void share_gather(struct shm *shm, const struct hierarchy *hierarchy, const struct call *call, int root,
                  size_t longest_bytes)
{
    struct share share = share_of(shm, hierarchy, root, true);
    const size_t chunk_bytes = levels_chunk_bytes(levels_inline_limit(shm), shm->ranks);
    const size_t own_bytes = shm_block(call->output_blocks, call->bytes, shm->rank).bytes;
    for (size_t offset = 0; offset < longest_bytes; offset += chunk_bytes) {
        share.bytes = least_of(longest_bytes - offset, chunk_bytes);
        share.may_follow = offset == 0 && shm->rank == root;
        shm_copy(shm, share.values + share.bytes * (size_t)hierarchy_position(hierarchy),
                 call->input + offset, piece_bytes(own_bytes, offset, chunk_bytes), false);
        for (int level = 1; level <= hierarchy->top; level++)
            if (!share_level(&share, level))
                return;
        const int delivered = gets_value(&share, hierarchy->top) ? shm->ranks : 0;
        for (int position = 0; position < delivered; position++) {
            const struct block block =
                shm_block(call->output_blocks, call->bytes, hierarchy->member_at[position]);
            shm_copy(shm, call->output + block.offset + offset, share.values + share.bytes * (size_t)position,
                     piece_bytes(block.bytes, offset, chunk_bytes), false);
        }
        wait_report_release(shm, 0);
    }
}
