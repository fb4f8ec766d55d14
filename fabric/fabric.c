#include "fabric/fabric.h"

#include <stdlib.h>

void fabric_free(struct fabric *fabric)
{
    if (!fabric)
        return;
    const struct fabric_index *index = &fabric->index;
    for (int node = 0; !fabric->is_in_image && index->tables && node < fabric->switch_count; node++)
        free(index->tables[node]);
    free(index->tables);
    free(index->hosts_by_name);
    free(index->ports_by_guid);
    for (int node = 0; !fabric->is_in_image && node < fabric->node_count; node++)
        free((char *)fabric->nodes[node].name);
    free(fabric->nodes);
    if (!fabric->is_in_image)
        free(fabric->ports);
    free(fabric);
}

int fabric_leaf(const struct fabric *fabric, int host)
{
    if (host == FABRIC_NONE || !fabric->nodes[host].port_count)
        return FABRIC_NONE;
    const int leaf = fabric_neighbor(fabric, fabric->nodes[host].first_port);
    return leaf < fabric->switch_count ? leaf : FABRIC_NONE;
}
