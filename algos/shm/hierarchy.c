#include "algos/shm/hierarchy.h"

#include <stdlib.h>
#include <string.h>

struct builder {
    const struct shm *shm;
    struct hierarchy *hierarchy;
    int radix;
};

static const int32_t *place_of(const struct shm *shm, int member)
{
    return shm_head(shm, member)->place.ids;
}

static int compare_places(const void *left, const void *right, void *shm)
{
    const int a = *(const uint16_t *)left, b = *(const uint16_t *)right;
    for (int kind = PLACE_KIND_COUNT - 1; kind >= 0; kind--)
        if (place_of(shm, a)[kind] != place_of(shm, b)[kind])
            return place_of(shm, a)[kind] < place_of(shm, b)[kind] ? -1 : 1;
    return a - b;
}

/* The end of the run of top groups from `first` on that lie in one part of the machine. PLACE_KIND_COUNT is
 * the node. */
static int end_of_part(const struct builder *builder, int first, int kind)
{
    const struct hierarchy *hierarchy = builder->hierarchy;
    const struct level *level = &hierarchy->levels[hierarchy->top];
    const int32_t *part = place_of(builder->shm, hierarchy->member_at[level->starts[first]]) + kind;
    int end = first + 1;
    while (end < level->count &&
           memcmp(part, place_of(builder->shm, hierarchy->member_at[level->starts[end]]) + kind,
                  (size_t)(PLACE_KIND_COUNT - kind) * sizeof *part) == 0)
        end++;
    return end;
}

static int most_groups_per_part(const struct builder *builder, int kind)
{
    int most = 0;
    for (int first = 0, end; first < builder->hierarchy->levels[builder->hierarchy->top].count; first = end) {
        end = end_of_part(builder, first, kind);
        most = end - first > most ? end - first : most;
    }
    return most;
}

/* The end of the next parent's children, which start at `first` and may reach to `limit`. */
static int end_of_parent(const struct builder *builder, int first, int limit)
{
    const struct level *level = &builder->hierarchy->levels[builder->hierarchy->top];
    if (!builder->hierarchy->is_aligned) {
        const int parents = (limit - first - 1) / builder->radix + 1;
        return first + (limit - first - 1) / parents + 1;
    }
    const int start = level->starts[first];
    int best = first + 1;
    for (int span = 1, end = best; start % span == 0 && span < 2 * builder->shm->ranks; span *= 2) {
        while (end < level->count && level->starts[end] < start + span)
            end++;
        if (end > limit || end - first > builder->radix)
            break;
        best = end;
    }
    return best;
}

static bool allocate_level(struct level *level, int most_groups)
{
    *level = (struct level){.starts = calloc(2 * ((size_t)most_groups + 1), sizeof *level->starts)};
    level->first_children = level->starts ? level->starts + most_groups + 1 : NULL;
    return level->starts != NULL;
}

static void add_group(struct level *level, const struct level *below, int first, int end)
{
    const int size = below->starts[end] - below->starts[first];
    if (below->own >= first && below->own < end)
        level->own = level->count;
    level->smallest = level->count == 0 || size < level->smallest ? size : level->smallest;
    level->largest = size > level->largest ? size : level->largest;
    level->most_children = end - first > level->most_children ? end - first : level->most_children;
    level->starts[++level->count] = below->starts[end];
    level->first_children[level->count] = (uint16_t)end;
}

/* Adds levels until no more groups can be joined within a part of that kind. */
static bool join_within(const struct builder *builder, int kind)
{
    for (struct hierarchy *hierarchy = builder->hierarchy;; hierarchy->top++) {
        struct level *below = &hierarchy->levels[hierarchy->top], *level = below + 1;
        if (!allocate_level(level, below->count))
            return false;
        for (int first = 0, limit = 0, end; first < below->count; first = end) {
            limit = first == limit ? end_of_part(builder, first, kind) : limit;
            add_group(level, below, first, end = end_of_parent(builder, first, limit));
        }
        if (level->count == below->count) {
            free(level->starts);
            level->starts = NULL;
            return true;
        }
    }
}

static bool line_up(const struct shm *shm, struct hierarchy *hierarchy)
{
    struct level *members = hierarchy->levels;
    if (!(hierarchy->member_at = calloc(2 * (size_t)shm->ranks, sizeof *hierarchy->member_at)) ||
        !allocate_level(members, shm->ranks))
        return false;
    hierarchy->position_of = hierarchy->member_at + shm->ranks;
    for (int position = 0; position < shm->ranks; position++) {
        hierarchy->member_at[position] = (uint16_t)position;
        members->starts[position + 1] = (uint16_t)(position + 1);
    }
    if (!hierarchy->is_aligned)
        qsort_r(hierarchy->member_at, (size_t)shm->ranks, sizeof *hierarchy->member_at, compare_places,
                (void *)shm);
    for (int position = 0; position < shm->ranks; position++)
        hierarchy->position_of[hierarchy->member_at[position]] = (uint16_t)position;
    members->count = shm->ranks;
    members->own = hierarchy->position_of[shm->rank];
    members->smallest = members->largest = 1;
    return true;
}

static bool build(const struct builder *builder)
{
    if (!line_up(builder->shm, builder->hierarchy) || !join_within(builder, PLACE_CACHE))
        return false;
    builder->hierarchy->cache_level = builder->hierarchy->top;
    /* Above the caches, a level must earn its extra hop by keeping to the radix. */
    for (int kind = PLACE_CACHE + 1; kind < PLACE_KIND_COUNT; kind++)
        if (most_groups_per_part(builder, kind + 1) > builder->radix && !join_within(builder, kind))
            return false;
    return join_within(builder, PLACE_KIND_COUNT);
}

static void destroy(struct hierarchy *hierarchy)
{
    if (!hierarchy)
        return;
    for (int level = 0; level < HIERARCHY_LEVEL_LIMIT; level++)
        free(hierarchy->levels[level].starts);
    free(hierarchy->member_at);
    free(hierarchy);
}

const struct hierarchy *hierarchy_of(const struct shm *shm, size_t radix, bool aligned)
{
    const int bits =
        radix >> HIERARCHY_RADIX_BITS ? HIERARCHY_RADIX_BITS : 31 - __builtin_clz((unsigned)radix);
    struct hierarchy *_Atomic *cached = &shm->members.hierarchies->of[aligned][bits - 1], *known = *cached;
    if (known)
        return known;
    struct hierarchy *made = calloc(1, sizeof *made);
    if (made)
        made->is_aligned = aligned;
    if (!made || !build(&(struct builder){shm, made, 1 << bits}))
        shm->arena->hooks.stop(shm->arena->hooks.context,
                               "a rank is out of memory for the placement of its node's ranks");
    else if (atomic_compare_exchange_strong(cached, &known, made))
        return made;
    destroy(made);
    return known;
}

void hierarchy_cache_free(struct hierarchy_cache *cache)
{
    for (int bits = 0; bits < HIERARCHY_RADIX_BITS; bits++) {
        destroy(cache->of[false][bits]);
        destroy(cache->of[true][bits]);
    }
}
