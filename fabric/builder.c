/* Collects nodes and links, then numbers them in an order that depends only on what they are. Saved
 * forwarding tables rely on that order, so it is part of the fabric file's format. */
#include "fabric/builder.h"

#include "base/array.h"
#include "fabric/private.h"

#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct draft_node {
    struct fabric_node node;
    int handle, highest_number;
};

struct fabric_builder {
    struct draft_node **nodes;
    void *node_tree;           /* owns the nodes */
    struct fabric_port *ports; /* a link's two ends side by side, with handles for nodes */
    int node_count, port_count;
    bool failed;
    struct error error;
};

#define builder_fail(builder, ...) ((builder)->failed = true, error_set(&(builder)->error, __VA_ARGS__))

struct fabric_builder *fabric_builder_create(void)
{
    return calloc(1, sizeof(struct fabric_builder));
}

static void free_draft(void *draft)
{
    if (draft)
        free((char *)((struct draft_node *)draft)->node.name);
    free(draft);
}

void fabric_builder_free(struct fabric_builder *builder)
{
    if (!builder)
        return;
    tdestroy(builder->node_tree, free_draft);
    free(builder->nodes);
    free(builder->ports);
    free(builder);
}

bool fabric_builder_check(const struct fabric_builder *builder, struct error *error)
{
    if (builder && !builder->failed)
        return true;
    return error_set(error, "%s", builder ? builder->error.message : "out of memory");
}

/* Shorter first, so that node9 comes before node10. */
static int compare_names(const char *left, const char *right)
{
    const int order = FABRIC_COMPARE(strlen(left), strlen(right));
    return order ? order : strcmp(left, right);
}

static int compare_drafts(const void *left, const void *right)
{
    const struct fabric_node *one = &((const struct draft_node *)left)->node;
    const struct fabric_node *other = &((const struct draft_node *)right)->node;
    if (one->kind != other->kind)
        return FABRIC_COMPARE(one->kind, other->kind);
    return one->guid || other->guid ? FABRIC_COMPARE(one->guid, other->guid)
                                    : compare_names(one->name, other->name);
}

/* Names come from other people's files and end up on terminals and between quotes. */
static void copy_printable(char *copy, size_t capacity, const char *text)
{
    snprintf(copy, capacity, "%s", text ? text : "");
    for (; *copy; copy++) {
        if (*copy < ' ' || *copy > '~' || *copy == '"')
            *copy = '?';
    }
}

static bool insert_node(struct fabric_builder *builder, const struct fabric_node *node)
{
    if (builder->node_count == FABRIC_NODE_LIMIT)
        return builder_fail(builder, "more than %d switches and hosts, which is the limit",
                            FABRIC_NODE_LIMIT);
    struct draft_node **nodes = array_grow(builder->nodes, builder->node_count, sizeof *nodes);
    if (!nodes)
        return builder_fail(builder, "out of memory");
    builder->nodes = nodes;

    struct draft_node *draft = malloc(sizeof *draft);
    if (draft) {
        *draft = (struct draft_node){.node = *node, .handle = builder->node_count};
        draft->node.name = strdup(node->name);
    }
    if (!draft || !draft->node.name || !tsearch(draft, &builder->node_tree, compare_drafts)) {
        free_draft(draft);
        return builder_fail(builder, "out of memory");
    }
    nodes[builder->node_count++] = draft;
    return true;
}

int fabric_add_node(struct fabric_builder *builder, enum fabric_kind kind, const char *name, uint64_t guid)
{
    if (!builder || builder->failed)
        return FABRIC_NONE;
    char printable[FABRIC_NAME_CAPACITY];
    copy_printable(printable, sizeof printable, name);
    const struct draft_node key = {.node = {.kind = kind, .name = printable, .guid = guid}};
    struct draft_node **known = tfind(&key, &builder->node_tree, compare_drafts);
    if (known)
        return (*known)->handle;
    return insert_node(builder, &key.node) ? builder->node_count - 1 : FABRIC_NONE;
}

static bool add_port(struct fabric_builder *builder, const struct fabric_link *link,
                     const struct fabric_end *end)
{
    if (builder->port_count == 2 * FABRIC_LINK_LIMIT)
        return builder_fail(builder, "more than %d links, which is the limit", FABRIC_LINK_LIMIT);
    if (end->node < 0 || end->node >= builder->node_count)
        return builder_fail(builder, "a link leads to node %d, which does not exist", end->node);
    struct fabric_port *ports = array_grow(builder->ports, builder->port_count, sizeof *ports);
    if (!ports)
        return builder_fail(builder, "out of memory");
    builder->ports = ports;

    struct draft_node *draft = builder->nodes[end->node];
    struct fabric_port *port = &ports[builder->port_count];
    *port = (struct fabric_port){.node = end->node,
                                 .number = end->number ? end->number : draft->highest_number + 1,
                                 .peer = builder->port_count ^ 1,
                                 .lanes = link->lanes,
                                 .megabits = link->megabits};
    if (draft->node.kind != FABRIC_SWITCH) {
        port->guid = end->guid;
        port->lid = end->lid;
        copy_printable(port->adapter, sizeof port->adapter, end->adapter);
    }
    if (port->number > draft->highest_number)
        draft->highest_number = port->number;
    builder->port_count++;
    return true;
}

void fabric_add_link(struct fabric_builder *builder, const struct fabric_link *link)
{
    if (builder && !builder->failed && add_port(builder, link, &link->ends[0]))
        add_port(builder, link, &link->ends[1]);
}

void fabric_connect(struct fabric_builder *builder, int node, int other_node)
{
    fabric_add_link(builder, &(struct fabric_link){.ends = {{.node = node}, {.node = other_node}}});
}

static int compare_draft_pointers(const void *left, const void *right)
{
    return compare_drafts(*(struct draft_node *const *)left, *(struct draft_node *const *)right);
}

/* Takes over the nodes' names, and turns the ports' handles into indexes. */
static void move_nodes(struct fabric_builder *builder, struct fabric *fabric, int *index_of)
{
    if (!builder->nodes)
        return;
    qsort(builder->nodes, builder->node_count, sizeof *builder->nodes, compare_draft_pointers);
    for (int i = 0; i < builder->node_count; i++) {
        struct fabric_node *node = &builder->nodes[i]->node;
        index_of[builder->nodes[i]->handle] = i;
        fabric->nodes[fabric->node_count++] = *node;
        fabric->switch_count += node->kind == FABRIC_SWITCH;
        fabric->host_count += node->kind == FABRIC_HOST;
        fabric->unnamed_host_count += node->kind == FABRIC_HOST && strncmp(node->name, "0x", 2) == 0;
        fabric->aggregator_count += node->kind == FABRIC_AGGREGATOR;
        node->name = NULL;
    }
    for (int i = 0; i < builder->port_count; i++)
        builder->ports[i].node = index_of[builder->ports[i].node];
}

static int compare_ends(const struct fabric_port *one, const struct fabric_port *other)
{
    if (one->node != other->node)
        return FABRIC_COMPARE(one->node, other->node);
    const int order = compare_names(one->adapter, other->adapter);
    if (order)
        return order;
    return one->number != other->number ? FABRIC_COMPARE(one->number, other->number)
                                        : FABRIC_COMPARE(one->guid, other->guid);
}

static int compare_ports(const void *left, const void *right, void *ports)
{
    const struct fabric_port *all = ports, *one = &all[*(const int *)left],
                             *other = &all[*(const int *)right];
    int order = compare_ends(one, other);
    if (!order)
        order = compare_ends(&all[one->peer], &all[other->peer]);
    return order ? order : FABRIC_COMPARE(one, other);
}

static void move_ports(const struct fabric_builder *builder, struct fabric *fabric, int *scratch)
{
    const int count = builder->port_count;
    int *order = scratch, *index_of = scratch + count;
    for (int i = 0; i < count; i++)
        order[i] = i;
    qsort_r(order, count, sizeof *order, compare_ports, builder->ports);
    for (int i = 0; i < count; i++)
        index_of[order[i]] = i;
    for (int i = 0; i < count; i++) {
        struct fabric_port *port = &fabric->ports[i];
        *port = builder->ports[order[i]];
        port->peer = index_of[port->peer];
        if (fabric->nodes[port->node].port_count++ == 0)
            fabric->nodes[port->node].first_port = i;
    }
    fabric->port_count = count;
    fabric->link_count = count / 2;
}

static bool check_switch_ports(const struct fabric *fabric, struct error *error)
{
    for (int i = 1; i < fabric->index.first_host_port; i++) {
        const struct fabric_port *port = &fabric->ports[i];
        if (compare_ends(port - 1, port) == 0)
            return error_set(error, "port %d of switch '%s' has two cables", port->number,
                             fabric->nodes[port->node].name);
    }
    return true;
}

static bool fill_fabric(struct fabric_builder *builder, struct fabric *fabric)
{
    fabric->nodes = calloc(builder->node_count + 1, sizeof *fabric->nodes);
    fabric->ports = calloc(builder->port_count + 1, sizeof *fabric->ports);
    int *scratch = calloc(builder->node_count + 2 * builder->port_count + 1, sizeof *scratch);
    const bool allocated = fabric->nodes && fabric->ports && scratch;
    if (allocated) {
        move_nodes(builder, fabric, scratch);
        move_ports(builder, fabric, scratch);
    }
    free(scratch);
    return allocated && fabric_build_index(fabric) && fabric_assign_places(fabric);
}

bool fabric_build(struct fabric_builder *builder, struct fabric **fabric, struct error *error)
{
    struct fabric *built = calloc(1, sizeof *built);
    const bool succeeded = fabric_builder_check(builder, error) &&
                           ((built && fill_fabric(builder, built)) || error_set(error, "out of memory")) &&
                           check_switch_ports(built, error);
    fabric_builder_free(builder);
    if (succeeded)
        *fabric = built;
    else
        fabric_free(built);
    return succeeded;
}
