/* Computes each switch's level and each host's position from the cabling. */
#include "fabric/private.h"

#include <stdlib.h>

/* Breadth first from the hosts. Leaves the switches that it reaches in `queue`, lowest level first. */
static int assign_levels(struct fabric *fabric, int *queue)
{
    int count = 0;
    for (int port = 0; port < fabric->index.first_host_port; port++) {
        const int node = fabric->ports[port].node;
        if (!fabric->nodes[node].level && fabric->nodes[fabric_neighbor(fabric, port)].kind == FABRIC_HOST) {
            fabric->nodes[node].level = 1;
            queue[count++] = node;
        }
    }
    for (int next = 0; next < count; next++) {
        const struct fabric_node *node = &fabric->nodes[queue[next]];
        for (int port = node->first_port; port < node->first_port + node->port_count; port++) {
            const int above = fabric_neighbor(fabric, port);
            if (above < fabric->switch_count && !fabric->nodes[above].level) {
                fabric->nodes[above].level = node->level + 1;
                queue[count++] = above;
            }
        }
    }
    return count;
}

struct walk {
    struct fabric *fabric;
    bool *seen;
    int *stack;
    int next_position;
};

static void place_hosts_of(struct walk *walk, const struct fabric_node *leaf)
{
    struct fabric *fabric = walk->fabric;
    for (int port = leaf->first_port; port < leaf->first_port + leaf->port_count; port++) {
        struct fabric_node *host = &fabric->nodes[fabric_neighbor(fabric, port)];
        if (host->kind == FABRIC_HOST && host->first_port == fabric->ports[port].peer)
            host->position = walk->next_position++;
    }
}

/* Depth first, and only downwards: going up again would leave a subtree before it is finished. */
static void walk_down_from(struct walk *walk, int top)
{
    const struct fabric *fabric = walk->fabric;
    int depth = 0;
    walk->stack[depth++] = top;
    walk->seen[top] = true;
    while (depth > 0) {
        const struct fabric_node *node = &fabric->nodes[walk->stack[--depth]];
        place_hosts_of(walk, node);
        for (int port = node->first_port + node->port_count - 1; port >= node->first_port; port--) {
            const int below = fabric_neighbor(fabric, port);
            if (below < fabric->switch_count && !walk->seen[below] &&
                fabric->nodes[below].level < node->level) {
                walk->seen[below] = true;
                walk->stack[depth++] = below;
            }
        }
    }
}

static void assign_positions(struct walk *walk, const int *by_level, int count)
{
    struct fabric *fabric = walk->fabric;
    for (int end = count, first = count; end > 0; end = first) {
        while (first > 0 &&
               fabric->nodes[by_level[first - 1]].level == fabric->nodes[by_level[end - 1]].level)
            first--;
        for (int i = first; i < end; i++) {
            if (!walk->seen[by_level[i]])
                walk_down_from(walk, by_level[i]);
        }
    }
    for (int host = fabric->switch_count; host < fabric->switch_count + fabric->host_count; host++) {
        if (fabric_leaf(fabric, host) == FABRIC_NONE)
            fabric->nodes[host].position = walk->next_position++;
    }
}

bool fabric_assign_places(struct fabric *fabric)
{
    const size_t count = fabric->switch_count + 1;
    int *by_level = calloc(count, sizeof *by_level);
    struct walk walk = {fabric, calloc(count, sizeof(bool)), calloc(count, sizeof(int)), 0};
    const bool allocated = by_level && walk.seen && walk.stack;
    if (allocated)
        assign_positions(&walk, by_level, assign_levels(fabric, by_level));
    free(by_level);
    free(walk.seen);
    free(walk.stack);
    return allocated;
}
