/* A channel's members as a tree of groups that follows the node's caches, NUMA nodes and packages. Every
 * member works the same tree out for itself, from the places in the arena.
 *
 * The members are lined up so that each group is a range of *positions*. Level 0 has a group per member, and
 * the top level has one group. A level that adds nothing is left out, and virtual ones keep each group to
 * `radix` children. */
#pragma once

#include "algos/shm/shm.h"

enum { HIERARCHY_LEVEL_LIMIT = 13 * (PLACE_KIND_COUNT + 1) };

struct level {
    int count, own;                       /* the groups, and which is this member's */
    int smallest, largest, most_children; /* over all groups */
    uint16_t *starts, *first_children;    /* for each group, and one past the last */
};

struct hierarchy {
    int top, cache_level; /* groups above the second span caches */
    bool is_aligned;
    uint16_t *member_at, *position_of;
    struct level levels[HIERARCHY_LEVEL_LIMIT];
};

/* The radix is rounded down to a power of two. In an `aligned` hierarchy the members stay in rank order, and
 * each group is a subtree of the fixed tree (see combiner.h); a cache may then hold several. Ends the job
 * when out of memory. */
const struct hierarchy *hierarchy_of(const struct shm *shm, size_t radix, bool aligned);

/* Frees what hierarchy_of has cached, once no channel uses it. */
void hierarchy_cache_free(struct hierarchy_cache *cache);

static inline int level_size(const struct level *level, int group)
{
    return level->starts[group + 1] - level->starts[group];
}

static inline bool level_holds(const struct level *level, int group, int position)
{
    return position >= level->starts[group] && position < level->starts[group + 1];
}

static inline int hierarchy_position(const struct hierarchy *hierarchy)
{
    return hierarchy->levels[0].own;
}
