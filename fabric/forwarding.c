/* The switches' forwarding tables, and the paths that they make. */
#include "fabric/builder.h"
#include "fabric/private.h"

#include <stdlib.h>

enum { HIGHEST_ROUTED_PORT = 254 };

/* Counted from 1; 0 if there is none. Ports are in order of number, and most switches use nearly all. */
static int place_of_port(const struct fabric *fabric, const struct fabric_node *node, int number)
{
    const struct fabric_port *ports = &fabric->ports[node->first_port];
    int place = number < node->port_count ? number : node->port_count;
    while (place > 0 && ports[place - 1].number > number)
        place--;
    return place > 0 && ports[place - 1].number == number ? place : 0;
}

bool fabric_set_route(struct fabric *fabric, int switch_node, int host_port, int number, struct error *error)
{
    const struct fabric_index *index = &fabric->index;
    const int place =
        number <= HIGHEST_ROUTED_PORT ? place_of_port(fabric, &fabric->nodes[switch_node], number) : 0;
    if (!place)
        return true;
    uint8_t **table = &index->tables[switch_node];
    if (!*table) {
        if ((int64_t)(fabric->routed_switch_count + 1) * index->host_port_count > FABRIC_ROUTE_LIMIT)
            return error_set(error, "more than %d routes, which is the limit", FABRIC_ROUTE_LIMIT);
        *table = calloc(index->host_port_count, 1);
        if (!*table)
            return error_set(error, "out of memory");
        fabric->routed_switch_count++;
    }
    (*table)[host_port - index->first_host_port] = (uint8_t)place;
    return true;
}

int fabric_forward(const struct fabric *fabric, int switch_node, int host_port)
{
    const uint8_t *table = fabric->index.tables[switch_node];
    const int place = table ? table[host_port - fabric->index.first_host_port] : 0;
    return place ? fabric->nodes[switch_node].first_port + place - 1 : FABRIC_NONE;
}

int fabric_path(const struct fabric *fabric, int source, int destination, int ports[FABRIC_PATH_CAPACITY])
{
    if (!fabric->nodes[source].port_count || !fabric->nodes[destination].port_count)
        return 0;
    const int goal = fabric->nodes[destination].first_port;
    int port = fabric->nodes[source].first_port;
    for (int length = 0; length < FABRIC_PATH_CAPACITY && port != FABRIC_NONE;) {
        ports[length++] = port;
        const int node = fabric_neighbor(fabric, port);
        if (node >= fabric->switch_count)
            return fabric->ports[port].peer == goal ? length : 0;
        port = fabric_forward(fabric, node, goal);
    }
    return 0;
}

static bool is_routable(const struct fabric *fabric, int source, int destination)
{
    int ports[FABRIC_PATH_CAPACITY];
    return fabric_path(fabric, source, destination, ports) > 0;
}

/* The hosts of a leaf all take the same path onwards, so one of them answers for the rest. */
static int64_t routable_pairs_from(const struct fabric *fabric, int leaf)
{
    const struct fabric_node *node = &fabric->nodes[leaf];
    int sources = 0, source = FABRIC_NONE;
    for (int port = node->first_port; port < node->first_port + node->port_count; port++) {
        const int neighbor = fabric_neighbor(fabric, port);
        if (fabric->nodes[neighbor].kind == FABRIC_HOST &&
            fabric->nodes[neighbor].first_port == fabric->ports[port].peer) {
            source = neighbor;
            sources++;
        }
    }
    int64_t pairs = 0;
    for (int i = 0; sources && i < fabric->host_count; i++) {
        const int destination = fabric->switch_count + i;
        if (is_routable(fabric, source, destination))
            pairs += sources - (fabric_leaf(fabric, destination) == leaf);
    }
    return pairs;
}

int64_t fabric_unroutable_pairs(const struct fabric *fabric)
{
    int64_t pairs = (int64_t)fabric->host_count * (fabric->host_count - 1);
    for (int leaf = 0; leaf < fabric->switch_count; leaf++) {
        if (fabric->index.tables[leaf])
            pairs -= routable_pairs_from(fabric, leaf);
    }
    for (int host = fabric->switch_count; host < fabric->switch_count + fabric->host_count; host++) {
        const struct fabric_node *node = &fabric->nodes[host];
        const int other = node->port_count ? fabric_neighbor(fabric, node->first_port) : host;
        if (other != host && fabric->nodes[other].kind == FABRIC_HOST)
            pairs -= is_routable(fabric, host, other);
    }
    return pairs;
}
