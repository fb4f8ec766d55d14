/* The route-aware alltoall. A message needs its sender, its receiver and the links between their leaves, and
 * each of these resources takes only so many messages in a step. No schedule ends before the resource with
 * the most work left is done, so each step serves the resources in that order, and gives each the message
 * that also relieves the most loaded others. A sender that then finds no place may trade with another.
 *
 * The messages from one block of senders to one receiver share a route, and are kept as one bit mask. A step
 * thus costs about members x leaves, not members squared. */
#include "fabric/plan/private.h"

#include <stdlib.h>
#include <string.h>

enum {
    CANDIDATE_LIMIT = 8, /* messages compared for each one that is taken */
    URGENT_PERCENT = 90,
};

struct resource {
    int capacity, cost;
    int load;    /* messages still to carry */
    int *routes; /* those that may still have one of them */
    int route_count, cursor;
};

/* Resources are the senders, then the receivers, then the links between switches. */
struct planner {
    const struct route_map *map;
    struct plan *plan;
    int step_capacity;
    int resource_count;
    struct resource *resources;
    int *route_lists;
    int *room;         /* for each resource, in this step */
    int *urgency;      /* for each resource: about how many steps its load takes */
    int *queue;        /* the resources, most urgent first */
    int *bucket_sizes; /* for each urgency */
    int urgency_limit;
    uint64_t *pending;       /* for each route, the slots that have yet to send on it */
    uint64_t *free_slots;    /* for each block, in this step */
    struct plan_turn *turns; /* of this step */
    int unsent;
};

static int receiver_resource(const struct planner *planner, int member)
{
    return planner->map->member_count + member;
}

static int trunk_resource(const struct planner *planner, int link)
{
    return 2 * planner->map->member_count + link - planner->map->first_trunk;
}

static uint64_t slots_of(const struct route_map *map, int block)
{
    return UINT64_MAX >> (ROUTE_BLOCK_MEMBERS - (map->block_starts[block + 1] - map->block_starts[block]));
}

static int member_in(const struct route_map *map, int block, uint64_t slots)
{
    return map->order[map->block_starts[block] + __builtin_ctzll(slots)];
}

/* Until the lists exist, this only counts. */
static void list_route(struct planner *planner, int index, int route, int messages)
{
    struct resource *resource = &planner->resources[index];
    if (resource->routes)
        resource->routes[resource->route_count] = route;
    resource->route_count++;
    resource->load += messages;
}

static void list_routes(struct planner *planner)
{
    const struct route_map *map = planner->map;
    for (int receiver = 0; receiver < map->member_count; receiver++) {
        const struct route_member *own = &map->members[receiver];
        for (int block = 0; block < map->block_count; block++) {
            const int route = route_between(map, block, receiver);
            planner->pending[route] = slots_of(map, block) & ~((uint64_t)(block == own->block) << own->slot);
            const int messages = __builtin_popcountll(planner->pending[route]);
            for (uint64_t slots = planner->pending[route]; slots; slots &= slots - 1)
                list_route(planner, member_in(map, block, slots), route, 1);
            list_route(planner, receiver_resource(planner, receiver), route, messages);
            ROUTE_FOR_EACH_TRUNK(trunk, map, route)
            {
                list_route(planner, trunk_resource(planner, *trunk), route, messages);
            }
        }
    }
}

static bool make_route_lists(struct planner *planner)
{
    list_routes(planner);
    size_t total = 0;
    for (int i = 0; i < planner->resource_count; i++)
        total += planner->resources[i].route_count;
    int *next = planner->route_lists = calloc(total + 1, sizeof *next);
    if (!next)
        return false;
    for (int i = 0; i < planner->resource_count; i++) {
        const int count = planner->resources[i].route_count;
        planner->resources[i] = (struct resource){.routes = next, .cursor = count ? i % count : 0};
        next += count;
    }
    list_routes(planner);
    return true;
}

/* How many messages a usual link takes in a step: one, unless members share hosts, or the fabric is so
 * oversubscribed that most members would idle through most steps. */
static int step_width(const struct planner *planner)
{
    const struct route_map *map = planner->map;
    int width = 1;
    for (int i = 1, sharing = 1; i < map->member_count; i++) {
        sharing =
            map->members[map->order[i]].uplink == map->members[map->order[i - 1]].uplink ? sharing + 1 : 1;
        width = sharing > width ? sharing : width;
    }
    for (int link = map->first_trunk; link < map->link_count; link++) {
        const int load = planner->resources[trunk_resource(planner, link)].load;
        const int needed = (load - 1) / (PLAN_STEPS_PER_MEMBER * map->member_count) + 1;
        width = needed > width ? needed : width;
    }
    return width;
}

static void set_capacities(struct planner *planner)
{
    const struct route_map *map = planner->map;
    for (int end = 0; end < 2 * map->member_count; end++) {
        planner->resources[end].capacity = 1;
        planner->resources[end].cost = PLAN_MESSAGE_COST;
    }
    const int width = step_width(planner);
    for (int link = map->first_trunk; link < map->link_count; link++) {
        struct resource *trunk = &planner->resources[trunk_resource(planner, link)];
        const int cost = map->links[link].cost, lanes = (PLAN_MESSAGE_COST + cost / 2) / cost;
        trunk->capacity = width * (lanes ? lanes : 1);
        trunk->cost = (cost > PLAN_MESSAGE_COST ? cost : PLAN_MESSAGE_COST) / trunk->capacity + 1;
    }
}

/* A counting sort, which is stable and so the same everywhere. */
static void queue_by_urgency(struct planner *planner)
{
    int *starts = planner->bucket_sizes;
    const int limit = planner->urgency_limit;
    memset(starts, 0, (limit + 2) * sizeof *starts);
    for (int i = 0; i < planner->resource_count; i++) {
        const int64_t steps =
            (int64_t)planner->resources[i].load * planner->resources[i].cost / PLAN_MESSAGE_COST;
        planner->urgency[i] = steps < limit ? (int)steps : limit;
        starts[limit - planner->urgency[i] + 1]++;
    }
    for (int bucket = 1; bucket <= limit; bucket++)
        starts[bucket] += starts[bucket - 1];
    for (int i = 0; i < planner->resource_count; i++)
        planner->queue[starts[limit - planner->urgency[i]]++] = i;
}

/* How much a message on this route is worth sending now, or -1 if one of its links is full. */
static int64_t worth_of(const struct planner *planner, int route, int receiver)
{
    const int end = receiver_resource(planner, receiver);
    int64_t worth = (int64_t)planner->urgency[end] * planner->urgency[end];
    ROUTE_FOR_EACH_TRUNK(trunk, planner->map, route)
    {
        const int resource = trunk_resource(planner, *trunk);
        if (!planner->room[resource])
            return -1;
        worth += (int64_t)planner->urgency[resource] * planner->urgency[resource];
    }
    return worth;
}

static uint64_t slots_served_by(const struct planner *planner, int index)
{
    return index < planner->map->member_count ? (uint64_t)1 << planner->map->members[index].slot : UINT64_MAX;
}

/* Goes on from where the last search stopped, so that all routes get their turn. */
static int next_route(struct resource *resource)
{
    resource->cursor = resource->cursor > 0 ? resource->cursor - 1 : resource->route_count - 1;
    return resource->routes[resource->cursor];
}

/* The route of the best message that a resource could take now, or -1. Drops the finished routes that it
 * meets, but for those whose last message may still be taken back. */
static int best_route(struct planner *planner, int index)
{
    struct resource *resource = &planner->resources[index];
    const uint64_t slots = slots_served_by(planner, index);
    const int blocks = planner->map->block_count;
    int best = -1, candidates = 0;
    int64_t best_worth = -1;
    for (int left = resource->route_count; left > 0 && candidates < CANDIDATE_LIMIT; left--) {
        const int route = next_route(resource), receiver = route / blocks;
        if (!planner->room[receiver_resource(planner, receiver)])
            continue;
        const uint64_t waiting = planner->pending[route] & slots;
        if (!waiting)
            resource->routes[resource->cursor] = resource->routes[--resource->route_count];
        const int64_t worth =
            waiting & planner->free_slots[route % blocks] ? worth_of(planner, route, receiver) : -1;
        candidates += worth >= 0;
        if (worth > best_worth) {
            best_worth = worth;
            best = route;
        }
    }
    return best;
}

static int busiest_sender(const struct planner *planner, int block, uint64_t slots)
{
    int best = member_in(planner->map, block, slots);
    for (; slots; slots &= slots - 1) {
        const int member = member_in(planner->map, block, slots);
        if (planner->urgency[member] > planner->urgency[best])
            best = member;
    }
    return best;
}

static void occupy(struct planner *planner, int index, int messages)
{
    planner->room[index] -= messages;
    planner->resources[index].load -= messages;
}

enum move { TAKE_BACK = -1, SEND = 1 };

static void move_message(struct planner *planner, enum move move, int sender, int receiver)
{
    const struct route_map *map = planner->map;
    const int block = map->members[sender].block, route = route_between(map, block, receiver);
    planner->pending[route] ^= slots_served_by(planner, sender);
    planner->free_slots[block] ^= slots_served_by(planner, sender);
    occupy(planner, sender, move);
    occupy(planner, receiver_resource(planner, receiver), move);
    ROUTE_FOR_EACH_TRUNK(trunk, map, route)
    {
        occupy(planner, trunk_resource(planner, *trunk), move);
    }
    planner->turns[sender].destination = (int16_t)(move == SEND ? receiver : PLAN_IDLE);
    planner->turns[receiver].source = (int16_t)(move == SEND ? sender : PLAN_IDLE);
    planner->unsent -= move;
}

/* Gives a resource one more message, if any fits. */
static bool serve(struct planner *planner, int index)
{
    const int route = planner->room[index] ? best_route(planner, index) : -1;
    if (route < 0)
        return false;
    const int block = route % planner->map->block_count;
    const uint64_t slots =
        slots_served_by(planner, index) & planner->pending[route] & planner->free_slots[block];
    move_message(planner, SEND, busiest_sender(planner, block, slots), route / planner->map->block_count);
    return true;
}

/* Finds an idle sender a receiver whose present sender can go elsewhere. */
static void trade(struct planner *planner, int sender)
{
    struct resource *resource = &planner->resources[sender];
    for (int left = resource->route_count, tries = 0; left > 0 && tries < CANDIDATE_LIMIT; left--) {
        const int route = next_route(resource), receiver = route / planner->map->block_count;
        const int other_sender = planner->turns[receiver].source;
        if (other_sender == PLAN_IDLE || !(planner->pending[route] & slots_served_by(planner, sender)))
            continue;
        move_message(planner, TAKE_BACK, other_sender, receiver);
        if (worth_of(planner, route, receiver) >= 0) {
            move_message(planner, SEND, sender, receiver);
            if (serve(planner, other_sender))
                return;
            move_message(planner, TAKE_BACK, sender, receiver);
            tries++;
        }
        move_message(planner, SEND, other_sender, receiver);
    }
}

static void fill_step(struct planner *planner)
{
    const struct route_map *map = planner->map;
    for (int member = 0; member < map->member_count; member++)
        planner->turns[member] = (struct plan_turn){PLAN_IDLE, PLAN_IDLE};
    memset(planner->free_slots, UINT8_MAX, map->block_count * sizeof *planner->free_slots);
    int steps_left = 0;
    for (int i = 0; i < planner->resource_count; i++) {
        const struct resource *resource = &planner->resources[i];
        planner->room[i] = resource->capacity;
        if (resource->load > (int64_t)steps_left * resource->capacity)
            steps_left = resource->load / resource->capacity;
    }
    queue_by_urgency(planner);

    for (int i = 0; i < planner->resource_count; i++) {
        const int index = planner->queue[i];
        const bool is_sender = index < map->member_count;
        /* A sender's list is long, and the receivers' searches find all its messages anyway. */
        if (is_sender && planner->urgency[index] < steps_left * URGENT_PERCENT / 100)
            continue;
        while (serve(planner, index))
            continue;
        if (is_sender && planner->room[index] && planner->urgency[index] >= steps_left - 1)
            trade(planner, index);
    }
}

static struct plan_turn *add_step(struct planner *planner)
{
    struct plan *plan = planner->plan;
    if (plan->step_count == planner->step_capacity) {
        planner->step_capacity += plan->member_count / 2 + 1;
        struct plan_turn *turns =
            reallocarray(plan->turns, planner->step_capacity, plan->member_count * sizeof *turns);
        if (!turns)
            return NULL;
        plan->turns = turns;
    }
    return &plan->turns[plan->step_count++ * plan->member_count];
}

static bool fill_steps(struct planner *planner)
{
    if (!make_route_lists(planner))
        return false;
    set_capacities(planner);
    const int members = planner->plan->member_count = planner->map->member_count;
    for (planner->unsent = members * (members - 1); planner->unsent > 0;) {
        planner->turns = add_step(planner);
        if (!planner->turns)
            return false;
        fill_step(planner);
    }
    return true;
}

struct plan *plan_fill_steps(const struct route_map *map)
{
    const int resources = 2 * map->member_count + map->link_count - map->first_trunk;
    const int urgency_limit = 2 * PLAN_STEPS_PER_MEMBER * map->member_count;
    struct planner planner = {.map = map,
                              .plan = calloc(1, sizeof(struct plan)),
                              .resource_count = resources,
                              .resources = calloc(resources, sizeof(struct resource)),
                              .room = calloc(resources, sizeof(int)),
                              .urgency = calloc(resources, sizeof(int)),
                              .queue = calloc(resources, sizeof(int)),
                              .bucket_sizes = calloc(urgency_limit + 2, sizeof(int)),
                              .urgency_limit = urgency_limit,
                              .pending = calloc(map->member_count, map->block_count * sizeof(uint64_t)),
                              .free_slots = calloc(map->block_count, sizeof(uint64_t))};
    if (!planner.plan || !planner.resources || !planner.room || !planner.urgency || !planner.queue ||
        !planner.bucket_sizes || !planner.pending || !planner.free_slots || !fill_steps(&planner)) {
        plan_free(planner.plan);
        planner.plan = NULL;
    }
    free(planner.resources);
    free(planner.route_lists);
    free(planner.room);
    free(planner.urgency);
    free(planner.queue);
    free(planner.bucket_sizes);
    free(planner.pending);
    free(planner.free_slots);
    return planner.plan;
}
