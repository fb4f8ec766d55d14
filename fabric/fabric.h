/* The model of a network, whatever its source: switches, hosts, cables and forwarding tables. A fabric is
 * read-only once built, and its numbering depends only on its content. fabric/builder.h creates one. */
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
    const char *name; /* a host whose name is unknown is named by its GUID: "0x0002c9..." */
    uint64_t guid;    /* 0 if unknown, and for hosts, whose ports have one each */
    int first_port, port_count;
    int level;    /* a switch's distance in links from the nearest host; otherwise, or if cut off, 0 */
    int position; /* a host's index in depth-first order, which keeps leaves and subtrees together */
};

/* One end of a link. A port also identifies the outgoing direction of its link. A host has one port per rail;
 * paths use the first. */
struct fabric_port {
    int node, number;
    int peer;                              /* the port at the other end */
    int lid;                               /* 0 if unknown, and on switches */
    uint64_t guid;                         /* likewise */
    int lanes;                             /* 0 if unknown */
    int megabits;                          /* data rate per second and direction, all lanes; 0 if unknown */
    char adapter[FABRIC_ADAPTER_CAPACITY]; /* "mlx5_0"; empty if unknown */
};

/* Lookup and forwarding tables. Outside fabric/, use the functions below to read them. */
struct fabric_index {
    int first_host_port, host_port_count;
    const struct fabric_node **hosts_by_name; /* ignoring case */
    const struct fabric_port **ports_by_guid; /* the hosts' */
    /* Per switch, NULL or one byte per host port: the position of the output port among the switch's ports,
     * counted from 1, or 0 for no route. */
    uint8_t **tables;
};

/* Nodes are numbered switches first, then hosts, then the rest; ports node by node. */
struct fabric {
    int node_count, switch_count, host_count, aggregator_count;
    int unnamed_host_count; /* hosts named by their GUID */
    int port_count, link_count;
    int routed_switch_count; /* switches with a forwarding table; 0 if only the cabling is known */
    struct fabric_node *nodes;
    struct fabric_port *ports;
    struct fabric_index index;
    bool is_in_image; /* see fabric/image.h */
};

/* Frees the fabric, which may be NULL. */
void fabric_free(struct fabric *fabric);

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

/* Finds a host by name, ignoring case, or returns FABRIC_NONE. "n1" and "n1.example.org" match each other
 * unless that is ambiguous. A port GUID written as "0x..." also works. */
int fabric_find_name(const struct fabric *fabric, const char *name);

/* Finds a host by the first of `guids` that the fabric has, or else by `name`. */
int fabric_find_host(const struct fabric *fabric, const uint64_t *guids, int guid_count, const char *name);

/* The leaf switch on a host's first port. FABRIC_NONE if there is none, or if `host` is FABRIC_NONE. */
int fabric_leaf(const struct fabric *fabric, int host);

/* The output port that a switch's forwarding table gives for a host port, or FABRIC_NONE. */
int fabric_forward(const struct fabric *fabric, int switch_node, int host_port);

/* Follows the forwarding tables between two different hosts. Stores each link's output port in `ports` and
 * returns their number, or 0 if the tables are missing or do not reach the destination. */
int fabric_path(const struct fabric *fabric, int source, int destination, int ports[FABRIC_PATH_CAPACITY]);

/* Counts the ordered pairs of hosts for which fabric_path returns 0. */
int64_t fabric_unroutable_pairs(const struct fabric *fabric);

#define FABRIC_FILE_MARK "tutti_fabric "

/* Parses Tutti's own fabric file. `text` need not be NUL-terminated; `name` is for messages. */
bool fabric_parse(const char *text, size_t length, const char *name, struct fabric **fabric,
                  struct error *error);

/* Returns the text of the fabric file, which is identical for equal fabrics, or NULL when out of memory. The
 * caller frees it. */
char *fabric_format(const struct fabric *fabric, size_t *length);

/* Writes the fabric file atomically. A failure leaves `path` as it was. */
bool fabric_save(const struct fabric *fabric, const char *path, struct error *error);
