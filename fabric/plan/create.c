/* Creates plans: the three shifts, and for PLAN_ROUTED the cheapest of those and the schedule of steps.c. */
#include "fabric/plan/private.h"

#include <stdlib.h>

static int compare_keys(const void *left, const void *right)
{
    const uint64_t one = *(const uint64_t *)left, other = *(const uint64_t *)right;
    return (one > other) - (one < other);
}

bool plan_switch_order(const struct plan_members *members, int *order)
{
    uint64_t *keys = calloc(members->count + 1, sizeof *keys);
    if (!keys)
        return false;
    for (int member = 0; member < members->count; member++) {
        const int host = route_host_of(members, member);
        const uint64_t position =
            host == FABRIC_NONE ? FABRIC_NODE_LIMIT : members->fabric->nodes[host].position;
        keys[member] = position << 32 | (uint64_t)member;
    }
    qsort(keys, members->count, sizeof *keys, compare_keys);
    for (int i = 0; i < members->count; i++)
        order[i] = (int)(keys[i] & UINT32_MAX);
    free(keys);
    return true;
}

/* How many members from order[first] on share its leaf; 0 if that is unknown. */
static int leaf_size(const struct plan_members *members, const int *order, int first)
{
    const int leaf = fabric_leaf(members->fabric, route_host_of(members, order[first]));
    int end = first;
    while (leaf != FABRIC_NONE && end < members->count &&
           fabric_leaf(members->fabric, route_host_of(members, order[end])) == leaf)
        end++;
    return end - first;
}

/* Gives each leaf as many places as the fullest has members. Returns the size of the ring. */
static int place_padded(const struct plan_members *members, const int *order, int *place_of)
{
    int leaves = 0, widest = 0, known = 0;
    for (int size; known < members->count && (size = leaf_size(members, order, known)); known += size) {
        widest = size > widest ? size : widest;
        leaves++;
    }
    if ((int64_t)leaves * widest > (int64_t)PLAN_STEPS_PER_MEMBER * known)
        return members->count;
    for (int leaf = 0, next = 0; leaf < leaves; leaf++) {
        const int size = leaf_size(members, order, next);
        for (int slot = 0; slot < size; slot++)
            place_of[order[next++]] = leaf * widest + slot;
    }
    const int padding = leaves * widest - known;
    for (int i = known; i < members->count; i++)
        place_of[order[i]] = i + padding;
    return members->count + padding;
}

static bool fill_ring(struct plan *plan, enum plan_kind kind, const struct plan_members *members, int *order)
{
    const int count = plan->member_count = members->count;
    plan->place_of = calloc(count + 1, sizeof *plan->place_of);
    if (!plan->place_of || (kind != PLAN_SHIFT && !plan_switch_order(members, order)))
        return false;
    for (int i = 0; i < count; i++)
        plan->place_of[kind == PLAN_SHIFT ? i : order[i]] = i;
    const int places = kind == PLAN_PADDED ? place_padded(members, order, plan->place_of) : count;

    plan->member_at = calloc(places + 1, sizeof *plan->member_at);
    if (!plan->member_at)
        return false;
    for (int place = 0; place < places; place++)
        plan->member_at[place] = PLAN_IDLE;
    for (int member = 0; member < count; member++)
        plan->member_at[plan->place_of[member]] = member;
    plan->step_count = places ? places - 1 : 0;
    return true;
}

static struct plan *create_shift(enum plan_kind kind, const struct plan_members *members)
{
    struct plan *plan = calloc(1, sizeof *plan);
    int *order = calloc(members->count + 1, sizeof *order);
    if (!plan || !order || !fill_ring(plan, kind, members, order)) {
        plan_free(plan);
        plan = NULL;
    }
    free(order);
    return plan;
}

/* A shift that fits the routes is at the bound already, which filling steps can at best come close to. */
static struct plan *create_cheapest(const struct plan_members *members, const struct route_map *map)
{
    struct plan *best = NULL;
    struct plan_score lowest = {.cost = INT64_MAX}, score;
    for (enum plan_kind kind = 0; kind < PLAN_KIND_COUNT && lowest.cost > lowest.bound; kind++) {
        struct plan *plan = kind == PLAN_ROUTED ? plan_fill_steps(map) : create_shift(kind, members);
        if (!plan || !plan_score_on(plan, map, &score)) {
            plan_free(plan);
            plan_free(best);
            return NULL;
        }
        plan_free(score.cost < lowest.cost ? best : plan);
        if (score.cost < lowest.cost) {
            best = plan;
            lowest = score;
        }
    }
    return best;
}

struct plan *plan_create(enum plan_kind kind, const struct plan_members *members)
{
    if (kind != PLAN_ROUTED || members->count > PLAN_MEMBER_LIMIT)
        return create_shift(kind == PLAN_ROUTED ? PLAN_PADDED : kind, members);
    struct route_map *map = route_map_create(members);
    struct plan *plan = map ? create_cheapest(members, map) : NULL;
    route_map_free(map);
    return plan;
}
