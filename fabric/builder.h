/* Builds a fabric from nodes and links given in any order. Errors are sticky: after the first, calls do
 * nothing, and fabric_build reports it. Every function therefore accepts a NULL builder, which means out of
 * memory. */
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

/* Adds a node and returns a handle for fabric_add_link, or FABRIC_NONE on failure. Handles count up from 0
 * and are not the final node indices. Adding a node again returns the same handle; nodes are identified by
 * kind and GUID, or without a GUID by kind and name. */
int fabric_add_node(struct fabric_builder *builder, enum fabric_kind kind, const char *name, uint64_t guid);

/* Adds a link. Add each link once, not once per end. */
void fabric_add_link(struct fabric_builder *builder, const struct fabric_link *link);

/* Adds a link whose ports and speed are unknown. */
void fabric_connect(struct fabric_builder *builder, int node, int other_node);

/* Fails with the first error, if an earlier call had one. */
bool fabric_builder_check(const struct fabric_builder *builder, struct error *error);

/* Builds the fabric. Frees the builder, also on failure. */
bool fabric_build(struct fabric_builder *builder, struct fabric **fabric, struct error *error);

/* Records in a switch's forwarding table that `host_port` is reached through its port `number`. Does nothing
 * if that port has no cable or is above 254. */
bool fabric_set_route(struct fabric *fabric, int switch_node, int host_port, int number, struct error *error);
