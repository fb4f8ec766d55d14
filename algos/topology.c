#include "algos/topology.h"

#include <stdlib.h>
#include <string.h>

/* Numbers the nodes' leaves in the fabric's order. Unknown hosts share the last number. */
static int *find_switch_keys(const struct plan_members *members)
{
    int *keys = calloc(2 * (size_t)members->count, sizeof *keys);
    if (!keys || !members->fabric)
        return keys;
    int *order = keys + members->count;
    if (!plan_switch_order(members, order)) {
        free(keys);
        return NULL;
    }
    for (int index = 1; index < members->count; index++) {
        const int node = order[index], previous = order[index - 1];
        keys[node] = keys[previous] + (fabric_leaf(members->fabric, members->hosts[node]) !=
                                       fabric_leaf(members->fabric, members->hosts[previous]));
    }
    return keys;
}

struct topology *topology_create(int ranks, const int *node_of, const struct fabric *fabric, const int *hosts)
{
    int nodes = 1;
    for (int rank = 0; rank < ranks; rank++)
        nodes = node_of[rank] < nodes ? nodes : node_of[rank] + 1;
    struct topology *topology = calloc(1, sizeof *topology + (size_t)nodes * sizeof *topology->hosts);
    int *keys = find_switch_keys(&(struct plan_members){fabric, hosts, nodes});
    struct placement *placement = topology && keys ? placement_create(ranks, node_of, keys) : NULL;
    free(keys);
    if (!placement) {
        free(topology);
        return NULL;
    }
    int known = 0;
    for (int node = 0; node < nodes; node++) {
        topology->hosts[node] = fabric ? hosts[node_of[placement_member(placement, node, 0)]] : FABRIC_NONE;
        known += fabric && fabric_leaf(fabric, topology->hosts[node]) != FABRIC_NONE;
    }
    topology->placement = placement;
    topology->members = (struct plan_members){fabric, topology->hosts, nodes};
    topology->has_topology = known >= 2;
    return topology;
}

void topology_destroy(struct topology *topology)
{
    if (topology)
        placement_destroy(topology->placement);
    free(topology);
}

struct peer_schedule *peer_schedule_allocate(int step_count)
{
    struct peer_schedule *peer_schedule =
        malloc(sizeof *peer_schedule + 2 * (size_t)step_count * sizeof(int));
    if (peer_schedule)
        *peer_schedule = (struct peer_schedule){step_count, (int *)(peer_schedule + 1),
                                                (int *)(peer_schedule + 1) + step_count};
    return peer_schedule;
}

struct peer_schedule *peer_schedule_of(const struct plan *plan, int node)
{
    struct peer_schedule *peer_schedule = peer_schedule_allocate(plan_step_count(plan));
    if (peer_schedule)
        plan_row(plan, node, peer_schedule->destinations, peer_schedule->sources);
    return peer_schedule;
}
