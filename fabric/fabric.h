/* One model of the network, whatever its source: switches, hosts, cables and forwarding tables. A fabric is
 * read-only once built, and its numbering depends only on its content. See fabric_builder.h to make one. */
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

enum {
    FABRIC_NONE = -1, /* in place of a node's or a port's index */
    FABRIC_NAME_CAPACITY = 256,
    FABRIC_ADAPTER_CAPACITY = 24,
    FABRIC_NODE_LIMIT = 1 << 18,
    FABRIC_LINK_LIMIT = 1 << 20,
    FABRIC_ROUTE_LIMIT = 1 << 28, /* switches times host ports */
    FABRIC_PATH_CAPACITY = 16,
};

enum fabric_kind { FABRIC_SWITCH, FABRIC_HOST, FABRIC_AGGREGATOR, FABRIC_ROUTER, FABRIC_KIND_COUNT };

struct fabric_node {
    enum fabric_kind kind;
    const char *name; /* an adapter that does not name its host is a host called by its GUID: "0x0002c9..." */
    uint64_t guid;    /* 0 if unknown, and for hosts, whose ports have one each */
    int first_port, port_count;
    int level;    /* a switch's distance in links from the nearest host; otherwise, or if cut off, 0 */
    int position; /* a host's place in a walk that keeps each leaf, and each subtree, together */
};

/* One end of a link. A port also stands for the direction of its link that leaves by it. A host's ports are
 * its rails; paths use the first. */
struct fabric_port {
    int node, number;
    int peer;                              /* the port at the other end */
    int lid;                               /* 0 if unknown, and on switches */
    uint64_t guid;                         /* likewise */
    int lanes;                             /* 0 if unknown */
    int megabits;                          /* the whole link's data rate a second, each way; 0 if unknown */
    char adapter[FABRIC_ADAPTER_CAPACITY]; /* "mlx5_0"; empty if unknown */
};

/* Lookup and forwarding tables. Outside fabric/, use the functions below to read them. */
struct fabric_index {
    int first_host_port, host_port_count;
    const struct fabric_node **hosts_by_name; /* ignoring case */
    const struct fabric_port **ports_by_guid; /* the hosts' */
    /* For each switch, NULL or a byte for each host port: which of the switch's ports leads there, counted
     * from 1, or 0. */
    uint8_t **tables;
};

/* Nodes are numbered switches first, then hosts, then the rest; ports node by node. */
struct fabric {
    int node_count, switch_count, host_count, aggregator_count;
    int unnamed_host_count; /* those called by their GUID */
    int port_count, link_count;
    int routed_switch_count; /* those with a forwarding table; 0 means that only the cabling is known */
    struct fabric_node *nodes;
    struct fabric_port *ports;
    struct fabric_index index;
};

void fabric_free(struct fabric *fabric); /* accepts NULL */

/* The node at the far end of a port. */
static inline int fabric_neighbor(const struct fabric *fabric, int port)
{
    return fabric->ports[fabric->ports[port].peer].node;
}

/* The switch, or the host's port, with this GUID, or FABRIC_NONE. */
int fabric_find_switch(const struct fabric *fabric, uint64_t guid);
int fabric_find_port(const struct fabric *fabric, uint64_t guid);

/* The host with this port GUID, or FABRIC_NONE. */
int fabric_find_guid(const struct fabric *fabric, uint64_t guid);

/* The host of this name, in any case, or FABRIC_NONE. "n1" and "n1.example.org" find each other, unless that
 * is ambiguous. A port GUID, written "0x...", is a name too. */
int fabric_find_name(const struct fabric *fabric, const char *name);

/* By the first of `guids` that is known, else by `name`. */
int fabric_find_host(const struct fabric *fabric, const uint64_t *guids, int guid_count, const char *name);

/* The switch that a host's first port is plugged into. FABRIC_NONE if there is none, or `host` is. */
int fabric_leaf(const struct fabric *fabric, int host);

/* The port by which a switch's table forwards to a host's port, or FABRIC_NONE. */
int fabric_forward(const struct fabric *fabric, int switch_node, int host_port);

/* Follows the forwarding tables between two different hosts. Returns the number of links, and the ports that
 * they leave by, or 0 where the tables are missing or lead astray. route.h fills those gaps. */
int fabric_path(const struct fabric *fabric, int source, int destination, int ports[FABRIC_PATH_CAPACITY]);

/* The ordered pairs of hosts for which fabric_path gives 0. */
int64_t fabric_unroutable_pairs(const struct fabric *fabric);

/* Tutti's own fabric file. `text` need not end in a zero byte; `name` is for messages. */
bool fabric_parse(const char *text, size_t length, const char *name, struct fabric **fabric,
                  struct error *error);

/* That file's text, which is equal for equal fabrics. The caller frees it. NULL when out of memory. */
char *fabric_format(const struct fabric *fabric, size_t *length);

/* Replaces `path` whole, or leaves it as it was. */
bool fabric_save(const struct fabric *fabric, const char *path, struct error *error);
