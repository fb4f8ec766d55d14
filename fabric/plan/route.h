/* The routes between a plan's members, in the compact form that planning and scoring need. Where the
 * forwarding tables give no route, a shortest path is assumed. A member on an unknown host gets host links of
 * its own and crosses no others. */
#pragma once

#include "fabric/plan/plan.h"

enum { ROUTE_BLOCK_MEMBERS = 64 };

/* One direction of a link. */
struct route_link {
    int port; /* or FABRIC_NONE */
    int cost; /* of one message: PLAN_MESSAGE_COST at the members' usual speed, more if slower */
};

struct route_member {
    int block, slot;      /* slots count from 0 within a block */
    int uplink, downlink; /* its host's links */
};

/* A block is a group of consecutive members on one leaf, which share their route to any destination. A trunk
 * is a link between two switches. */
struct route_map {
    int member_count, block_count, link_count;
    int first_trunk; /* links from here on join two switches */
    int64_t guessed_pairs;
    struct route_member *members;
    struct route_link *links;
    int *order;        /* the members, block by block */
    int *block_starts; /* in `order`; one more than there are blocks */
    int *route_starts; /* in `trunks`; one more than there are routes */
    int *trunks;
};

/* Computes the routes for at most PLAN_MEMBER_LIMIT members. Returns NULL when out of memory. */
struct route_map *route_map_create(const struct plan_members *members);

/* Frees the map, which may be NULL. */
void route_map_free(struct route_map *map);

/* The index of the route from a block to a destination member. */
static inline int route_between(const struct route_map *map, int block, int destination)
{
    return destination * map->block_count + block;
}

/* Iterates over a route's trunks. `*trunk` is an index into `links`. */
#define ROUTE_FOR_EACH_TRUNK(trunk, map, route)                                                              \
    for (const int *trunk = &(map)->trunks[(map)->route_starts[route]],                                      \
                   *const trunk##_end = &(map)->trunks[(map)->route_starts[(route) + 1]];                    \
         trunk < trunk##_end; trunk++)

/* The member's host, or FABRIC_NONE if that is not plugged into a known switch. */
int route_host_of(const struct plan_members *members, int member);
