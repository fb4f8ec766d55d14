/* Makes a fabric from nodes and links given in any order. The first failure is remembered, makes later calls
 * do nothing, and is reported by fabric_build; so a NULL builder is accepted everywhere too. */
#pragma once

#include "fabric/fabric.h"

struct fabric_builder;

struct fabric_end {
    int node;   /* from fabric_add_node */
    int number; /* 0 takes the node's next port */
    const char *adapter;
    uint64_t guid;
    int lid;
};

struct fabric_link {
    struct fabric_end ends[2];
    int lanes, megabits;
};

struct fabric_builder *fabric_builder_create(void);
void fabric_builder_free(struct fabric_builder *builder);

/* Returns a handle for links, not the node's final index. A node of the same kind and GUID or, without a
 * GUID, of the same kind and name is the same node. Handles count up from 0; a failure gives FABRIC_NONE. */
int fabric_add_node(struct fabric_builder *builder, enum fabric_kind kind, const char *name, uint64_t guid);

/* Once for each link. */
void fabric_add_link(struct fabric_builder *builder, const struct fabric_link *link);

/* A link of which only the two nodes are known. */
void fabric_connect(struct fabric_builder *builder, int node, int other_node);

/* False, with the cause, once a call has failed. */
bool fabric_builder_check(const struct fabric_builder *builder, struct error *error);

/* Frees the builder, whether it succeeds or not. */
bool fabric_build(struct fabric_builder *builder, struct fabric **fabric, struct error *error);

/* Enters in a switch's forwarding table that its port `number` leads to a host's port. A number that
 * has no cable, or is above 254, leaves no route. */
bool fabric_set_route(struct fabric *fabric, int switch_node, int host_port, int number, struct error *error);
