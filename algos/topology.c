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

struct layout *layout_create(int ranks, const int *node_of, const struct fabric *fabric, const int *hosts)
{
    int nodes = 1;
    for (int rank = 0; rank < ranks; rank++)
        nodes = node_of[rank] < nodes ? nodes : node_of[rank] + 1;
    struct layout *layout = calloc(1, sizeof *layout + (size_t)nodes * sizeof *layout->hosts);
    int *keys = find_switch_keys(&(struct plan_members){fabric, hosts, nodes});
    struct placement *placement = layout && keys ? placement_create(ranks, node_of, keys) : NULL;
    free(keys);
    if (!placement) {
        free(layout);
        return NULL;
    }
    int known = 0;
    for (int node = 0; node < nodes; node++) {
        layout->hosts[node] = fabric ? hosts[node_of[placement_member(placement, node, 0)]] : FABRIC_NONE;
        known += fabric && fabric_leaf(fabric, layout->hosts[node]) != FABRIC_NONE;
    }
    layout->placement = placement;
    layout->members = (struct plan_members){fabric, layout->hosts, nodes};
    layout->has_topology = known >= 2;
    return layout;
}

void layout_destroy(struct layout *layout)
{
    if (layout)
        placement_destroy(layout->placement);
    free(layout);
}

enum plan_kind layout_plan_kind(const struct algorithm *algorithm)
{
    enum plan_kind kind = algorithm->needs & NEED_TOPOLOGY ? 0 : PLAN_KIND_COUNT;
    while (kind < PLAN_KIND_COUNT && strstr(algorithm->name, plan_kind_name(kind)) != algorithm->name)
        kind++;
    return kind;
}

struct itinerary *itinerary_allocate(int step_count)
{
    struct itinerary *itinerary = malloc(sizeof *itinerary + 2 * (size_t)step_count * sizeof(int));
    if (itinerary)
        *itinerary =
            (struct itinerary){step_count, (int *)(itinerary + 1), (int *)(itinerary + 1) + step_count};
    return itinerary;
}

struct itinerary *itinerary_of(const struct plan *plan, int node)
{
    struct itinerary *itinerary = itinerary_allocate(plan_step_count(plan));
    if (itinerary)
        plan_row(plan, node, itinerary->destinations, itinerary->sources);
    return itinerary;
}
