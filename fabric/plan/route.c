#include "fabric/plan/route.h"

#include <stdlib.h>
#include <string.h>

enum {
    SPEED_RATIO_LIMIT = 1000,
    TRUNK_CAPACITY = FABRIC_PATH_CAPACITY - 2,
};

struct tracer {
    const struct plan_members *members;
    struct route_map *map;
    int usual_megabits;
    int *link_of_port; /* plus one */
    int trunk_count, trunk_capacity;
    int *distances, *queue; /* for each switch: hops to `measured_leaf`, plus one */
    int measured_leaf;
};

int route_host_of(const struct plan_members *members, int member)
{
    const struct fabric *fabric = members->fabric;
    if (!fabric)
        return FABRIC_NONE;
    const int host = members->hosts[member];
    const bool is_host = host >= fabric->switch_count && host < fabric->switch_count + fabric->host_count;
    return is_host && fabric_leaf(fabric, host) != FABRIC_NONE ? host : FABRIC_NONE;
}

static int port_of(const struct tracer *tracer, int member)
{
    const int host = route_host_of(tracer->members, member);
    return host == FABRIC_NONE ? FABRIC_NONE : tracer->members->fabric->nodes[host].first_port;
}

static int compare_integers(const void *left, const void *right)
{
    return *(const int *)left - *(const int *)right;
}

static int median_megabits(const struct tracer *tracer, int *speeds)
{
    int count = 0;
    for (int member = 0; member < tracer->members->count; member++) {
        const int port = port_of(tracer, member);
        if (port != FABRIC_NONE && tracer->members->fabric->ports[port].megabits > 0)
            speeds[count++] = tracer->members->fabric->ports[port].megabits;
    }
    qsort(speeds, count, sizeof *speeds, compare_integers);
    return count ? speeds[count / 2] : 0;
}

static int cost_of(const struct tracer *tracer, int port)
{
    const int megabits = port == FABRIC_NONE ? 0 : tracer->members->fabric->ports[port].megabits;
    if (megabits <= 0 || !tracer->usual_megabits)
        return PLAN_MESSAGE_COST;
    const int64_t cost = (int64_t)PLAN_MESSAGE_COST * tracer->usual_megabits / megabits;
    const int highest = PLAN_MESSAGE_COST * SPEED_RATIO_LIMIT;
    return cost < 1 ? 1 : cost > highest ? highest : (int)cost;
}

static int link_of(struct tracer *tracer, int port)
{
    struct route_map *map = tracer->map;
    if (port != FABRIC_NONE && tracer->link_of_port[port])
        return tracer->link_of_port[port] - 1;
    map->links[map->link_count++] = (struct route_link){port, cost_of(tracer, port)};
    if (port != FABRIC_NONE)
        tracer->link_of_port[port] = map->link_count;
    return map->link_count - 1;
}

static void slot_members(struct tracer *tracer)
{
    struct route_map *map = tracer->map;
    int previous_leaf = FABRIC_NONE, slot = 0;
    for (int i = 0; i < map->member_count; i++) {
        const int member = map->order[i], port = port_of(tracer, member);
        const int leaf = port == FABRIC_NONE ? FABRIC_NONE : fabric_neighbor(tracer->members->fabric, port);
        if (i == 0 || leaf != previous_leaf || slot == ROUTE_BLOCK_MEMBERS) {
            map->block_starts[map->block_count++] = i;
            slot = 0;
        }
        previous_leaf = leaf;
        const int uplink = link_of(tracer, port);
        const int downlink =
            link_of(tracer, port == FABRIC_NONE ? port : tracer->members->fabric->ports[port].peer);
        map->members[member] = (struct route_member){map->block_count - 1, slot++, uplink, downlink};
    }
    map->block_starts[map->block_count] = map->member_count;
    map->first_trunk = map->link_count;
}

static void measure_distances(struct tracer *tracer, int leaf)
{
    const struct fabric *fabric = tracer->members->fabric;
    memset(tracer->distances, 0, fabric->switch_count * sizeof *tracer->distances);
    tracer->measured_leaf = tracer->queue[0] = leaf;
    tracer->distances[leaf] = 1;
    for (int next = 0, count = 1; next < count; next++) {
        const struct fabric_node *node = &fabric->nodes[tracer->queue[next]];
        for (int port = node->first_port; port < node->first_port + node->port_count; port++) {
            const int neighbor = fabric_neighbor(fabric, port);
            if (neighbor < fabric->switch_count && !tracer->distances[neighbor]) {
                tracer->distances[neighbor] = tracer->distances[tracer->queue[next]] + 1;
                tracer->queue[count++] = neighbor;
            }
        }
    }
}

/* One of the ports that lead closer, chosen by a digit of `spread`, as fat-tree routing does. */
static int port_towards_leaf(struct tracer *tracer, int from, int *spread)
{
    const struct fabric *fabric = tracer->members->fabric;
    const struct fabric_node *node = &fabric->nodes[from];
    int choices[UINT8_MAX], count = 0;
    for (int port = node->first_port; port < node->first_port + node->port_count && count < UINT8_MAX;
         port++) {
        const int neighbor = fabric_neighbor(fabric, port);
        if (neighbor < fabric->switch_count && tracer->distances[neighbor] == tracer->distances[from] - 1)
            choices[count++] = port;
    }
    if (!count)
        return FABRIC_NONE;
    const int port = choices[*spread % count];
    *spread /= count;
    return port;
}

static int guess_trunks(struct tracer *tracer, int source, int destination, int *ports)
{
    const struct fabric *fabric = tracer->members->fabric;
    const int goal = fabric_leaf(fabric, destination);
    if (tracer->measured_leaf != goal)
        measure_distances(tracer, goal);
    int count = 0, spread = fabric->nodes[destination].position;
    for (int node = fabric_leaf(fabric, source); tracer->distances[node] > 1 && count < TRUNK_CAPACITY;) {
        ports[count] = port_towards_leaf(tracer, node, &spread);
        node = fabric_neighbor(fabric, ports[count++]);
    }
    return count;
}

/* Returns how many ports between switches the route leaves by, and those in `ports`. */
static int find_trunks(struct tracer *tracer, int block, int member, int ports[FABRIC_PATH_CAPACITY])
{
    struct route_map *map = tracer->map;
    const int source = route_host_of(tracer->members, map->order[map->block_starts[block]]);
    const int destination = route_host_of(tracer->members, member);
    if (source == FABRIC_NONE || destination == FABRIC_NONE ||
        fabric_leaf(tracer->members->fabric, source) == fabric_leaf(tracer->members->fabric, destination))
        return 0;
    const int length = fabric_path(tracer->members->fabric, source, destination, ports);
    if (length) {
        memmove(ports, ports + 1, (length - 2) * sizeof *ports);
        return length - 2;
    }
    map->guessed_pairs += map->block_starts[block + 1] - map->block_starts[block];
    return guess_trunks(tracer, source, destination, ports);
}

static bool reserve_trunks(struct tracer *tracer)
{
    if (tracer->trunk_count + TRUNK_CAPACITY <= tracer->trunk_capacity)
        return true;
    tracer->trunk_capacity = 2 * tracer->trunk_capacity + TRUNK_CAPACITY;
    int *trunks = reallocarray(tracer->map->trunks, tracer->trunk_capacity, sizeof *trunks);
    if (trunks)
        tracer->map->trunks = trunks;
    return trunks;
}

static bool trace_routes(struct tracer *tracer)
{
    struct route_map *map = tracer->map;
    map->route_starts = calloc(map->member_count * map->block_count + 1, sizeof *map->route_starts);
    if (!map->route_starts)
        return false;
    for (int member = 0; member < map->member_count; member++) {
        for (int block = 0; block < map->block_count; block++) {
            if (!reserve_trunks(tracer))
                return false;
            int ports[FABRIC_PATH_CAPACITY];
            const int count = find_trunks(tracer, block, member, ports);
            for (int i = 0; i < count; i++)
                map->trunks[tracer->trunk_count++] = link_of(tracer, ports[i]);
            map->route_starts[route_between(map, block, member) + 1] = tracer->trunk_count;
        }
    }
    return true;
}

static bool fill_map(struct tracer *tracer, int port_count)
{
    struct route_map *map = tracer->map;
    const int count = map->member_count = tracer->members->count;
    map->members = calloc(count + 1, sizeof *map->members);
    map->links = calloc(port_count + 2 * count + 1, sizeof *map->links);
    map->order = calloc(count + 1, sizeof *map->order);
    map->block_starts = calloc(count + 1, sizeof *map->block_starts);
    if (!map->members || !map->links || !map->order || !map->block_starts)
        return false;
    tracer->usual_megabits = median_megabits(tracer, map->order);
    if (!plan_switch_order(tracer->members, map->order))
        return false;
    slot_members(tracer);
    return trace_routes(tracer);
}

struct route_map *route_map_create(const struct plan_members *members)
{
    const struct fabric *fabric = members->fabric;
    const int ports = fabric ? fabric->port_count : 0, switches = fabric ? fabric->switch_count : 0;
    struct tracer tracer = {.members = members,
                            .map = calloc(1, sizeof(struct route_map)),
                            .link_of_port = calloc(ports + 1, sizeof(int)),
                            .distances = calloc(switches + 1, sizeof(int)),
                            .queue = calloc(switches + 1, sizeof(int)),
                            .measured_leaf = FABRIC_NONE};
    if (!tracer.map || !tracer.link_of_port || !tracer.distances || !tracer.queue ||
        !fill_map(&tracer, ports)) {
        route_map_free(tracer.map);
        tracer.map = NULL;
    }
    free(tracer.link_of_port);
    free(tracer.distances);
    free(tracer.queue);
    return tracer.map;
}

void route_map_free(struct route_map *map)
{
    if (!map)
        return;
    free(map->members);
    free(map->links);
    free(map->order);
    free(map->block_starts);
    free(map->route_starts);
    free(map->trunks);
    free(map);
}
