/* The link-load model: counts the messages that each step of a plan puts on each link. */
#include "fabric/plan/private.h"

#include <stdlib.h>

struct link_load {
    int step, in_step, in_all;
};

struct tally {
    const struct route_map *map;
    struct link_load *loads;
    int step;
    int64_t step_cost, busiest_cost;
    struct plan_score score;
};

/* A slow host slows every schedule alike. Charged to each step, it would hide the others' conflicts. */
static int cost_of(const struct route_map *map, int link)
{
    return link < map->first_trunk ? PLAN_MESSAGE_COST : map->links[link].cost;
}

static void cross(struct tally *tally, int link)
{
    struct link_load *load = &tally->loads[link];
    load->in_step = load->step == tally->step ? load->in_step + 1 : 1;
    load->step = tally->step;
    load->in_all++;
    const int64_t cost = (int64_t)load->in_step * cost_of(tally->map, link);
    if (cost > tally->step_cost)
        tally->step_cost = cost;
    if (cost > tally->busiest_cost) {
        tally->busiest_cost = cost;
        tally->score.busiest_port = tally->map->links[link].port;
        tally->score.busiest_messages = load->in_step;
    }
}

static void carry(struct tally *tally, int source, int destination)
{
    const struct route_map *map = tally->map;
    const struct route_member *from = &map->members[source], *to = &map->members[destination];
    if (from->uplink == to->uplink)
        return;
    cross(tally, from->uplink);
    ROUTE_FOR_EACH_TRUNK(trunk, map, route_between(map, from->block, destination))
    {
        cross(tally, *trunk);
    }
    cross(tally, to->downlink);
}

bool plan_score_on(const struct plan *plan, const struct route_map *map, struct plan_score *score)
{
    struct tally tally = {.map = map,
                          .loads = calloc(map->link_count + 1, sizeof(struct link_load)),
                          .score = {.bound_port = FABRIC_NONE,
                                    .busiest_port = FABRIC_NONE,
                                    .guessed_pairs = map->guessed_pairs}};
    if (!tally.loads)
        return false;
    for (; tally.step < plan->step_count; tally.step++) {
        tally.step_cost = 0;
        for (int source = 0; source < plan->member_count; source++) {
            const int destination = plan_destination(plan, tally.step, source);
            if (destination != PLAN_IDLE)
                carry(&tally, source, destination);
        }
        tally.score.cost += tally.step_cost;
    }
    for (int link = 0; link < map->link_count; link++) {
        const int64_t cost = (int64_t)tally.loads[link].in_all * cost_of(map, link);
        if (cost > tally.score.bound) {
            tally.score.bound = cost;
            tally.score.bound_port = map->links[link].port;
        }
    }
    free(tally.loads);
    *score = tally.score;
    return true;
}

bool plan_score(const struct plan *plan, const struct plan_members *members, struct plan_score *score)
{
    struct route_map *map = members->count <= PLAN_MEMBER_LIMIT ? route_map_create(members) : NULL;
    const bool scored = map && plan_score_on(plan, map, score);
    route_map_free(map);
    return scored;
}
