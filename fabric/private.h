/* What the files that build, search and save a fabric share. */
#pragma once

#include "fabric/fabric.h"

struct fabric_private {
    int first_host_port, host_port_count;
    const struct fabric_node **hosts_by_name; /* ignoring case */
    const struct fabric_port **ports_by_guid; /* the hosts' */
    /* For each switch, NULL or a byte for each host port: which of the switch's ports leads there, counted
     * from 1, or 0. */
    uint8_t **tables;
};

#define FABRIC_COMPARE(left, right) (((left) > (right)) - ((left) < (right)))

/* These complete a fabric whose nodes and ports are in place. False when out of memory. */
bool fabric_index(struct fabric *fabric);
bool fabric_assign_places(struct fabric *fabric);
