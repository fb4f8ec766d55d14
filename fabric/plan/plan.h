/* Alltoall schedules for a list of members, each on a host of a fabric. In a step a member sends at most one
 * message and receives at most one, and over all steps it sends to every other member exactly once. That
 * holds whatever the input: hosts may be FABRIC_NONE or repeated, routes missing or stale, the fabric NULL.
 * Only integers are used, so the same input gives the same plan on every rank. */
#pragma once

#include "fabric/fabric.h"

enum plan_kind {
    PLAN_SHIFT,  /* step k sends to the member k + 1 places on */
    PLAN_SORTED, /* the same, with the members in switch order */
    PLAN_PADDED, /* the same, with idle places that make all leaves equally large */
    PLAN_ROUTED, /* steps filled so that messages share no link; never costlier than a shift */
    PLAN_KIND_COUNT
};

enum {
    PLAN_IDLE = -1,
    /* The shifts take linear time and memory. PLAN_ROUTED and scoring take quadratic memory and more time,
     * and stop at this many members. */
    PLAN_MEMBER_LIMIT = 2048,
    PLAN_MESSAGE_COST = 1000, /* of one message alone on the members' usual host link */
};

struct plan_members {
    const struct fabric *fabric;
    const int *hosts;
    int count;
};

struct plan_turn {
    int16_t destination, source;
};

/* Either a shift around a ring of step_count + 1 places, or a table. */
struct plan {
    int member_count, step_count;
    int *place_of, *member_at; /* the latter is PLAN_IDLE at an empty place */
    struct plan_turn *turns;   /* step by step, one for each member */
};

/* "shift", "switch_sorted", "leaf_padded", "routed". */
const char *plan_kind_name(enum plan_kind kind);

/* Fills `order` with the members, leaf by leaf and subtree by subtree. Those on one host stay in order, and
 * those on unknown hosts come last. False when out of memory. */
bool plan_switch_order(const struct plan_members *members, int *order);

/* NULL when out of memory. Above PLAN_MEMBER_LIMIT, PLAN_ROUTED gives the plan of PLAN_PADDED. The plan keeps
 * no pointer to `members`. */
struct plan *plan_create(enum plan_kind kind, const struct plan_members *members);
void plan_free(struct plan *plan); /* accepts NULL */

/* At most a small multiple of the member count. */
int plan_step_count(const struct plan *plan);

/* The member that `member` sends to in a step, or PLAN_IDLE. */
int plan_destination(const struct plan *plan, int step, int member);

/* One member's part: for each step, the member that it sends to and the one that it receives from, or
 * PLAN_IDLE. A rank can keep these and free the plan. */
void plan_row(const struct plan *plan, int member, int *destinations, int *sources);

/* A step costs what its busiest link carries, weighted by its slowness if it is between switches. */
struct plan_score {
    int64_t cost;     /* of all steps */
    int64_t bound;    /* the most loaded link's whole load: no schedule costs less */
    int bound_port;   /* that link, or FABRIC_NONE */
    int busiest_port; /* the link that carries most in any one step, or FABRIC_NONE */
    int busiest_messages;
    int64_t guessed_pairs; /* messages with no route in the tables, taken to follow a shortest path */
};

/* `members` are those that the plan was made for. False when out of memory or above PLAN_MEMBER_LIMIT. */
bool plan_score(const struct plan *plan, const struct plan_members *members, struct plan_score *score);
