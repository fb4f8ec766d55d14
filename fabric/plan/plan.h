/* Alltoall schedules for a list of members (ranks or node leaders), each on a host of a fabric.
 *
 * Per step, a member sends at most one message and receives at most one. Over all steps it sends to every
 * other member exactly once. That holds for any input: hosts may be FABRIC_NONE or repeated, routes missing
 * or stale, and the fabric NULL. Planning uses only integers, so every rank computes the same plan from the
 * same input. */
#pragma once

#include "fabric/fabric.h"

enum plan_kind {
    PLAN_SHIFT,  /* step k sends to the member k + 1 positions ahead */
    PLAN_SORTED, /* the same, with the members in switch order */
    PLAN_PADDED, /* the same, with idle positions that make all leaves equally large */
    PLAN_ROUTED, /* steps filled so that messages share no link; never costlier than a shift */
    PLAN_KIND_COUNT
};

enum {
    PLAN_IDLE = -1,
    /* The most members for PLAN_ROUTED and for scoring, which need quadratic memory. The shifts take linear
     * time and memory, and have no limit. */
    PLAN_MEMBER_LIMIT = 2048,
    PLAN_MESSAGE_COST = 1000, /* the cost of one message alone on a typical host link */
};

struct plan_members {
    const struct fabric *fabric;
    const int *hosts;
    int count;
};

struct plan_turn {
    int16_t destination, source;
};

/* Either a shift around a ring of step_count + 1 positions, or a table. Outside fabric/plan/, read it through
 * the functions below. */
struct plan {
    int member_count, step_count;
    int *place_of, *member_at; /* the latter is PLAN_IDLE at an empty place */
    struct plan_turn *turns;   /* indexed by step, then by member; NULL for a shift */
};

/* "shift", "switch_sorted", "leaf_padded", "routed". */
const char *plan_kind_name(enum plan_kind kind);

/* Sorts the members into `order` by leaf and subtree. Members on one host keep their order, and those on
 * unknown hosts come last. Returns false when out of memory. */
bool plan_switch_order(const struct plan_members *members, int *order);

/* Creates a plan, or returns NULL when out of memory. Above PLAN_MEMBER_LIMIT, PLAN_ROUTED falls back to
 * PLAN_PADDED. The plan keeps no pointer to `members`. */
struct plan *plan_create(enum plan_kind kind, const struct plan_members *members);

/* Frees the plan. Not collective; `plan` may be NULL. */
void plan_free(struct plan *plan);

/* The number of steps, which is at most a small multiple of the member count. */
int plan_step_count(const struct plan *plan);

/* The member that `member` sends to in a step, or PLAN_IDLE. */
int plan_destination(const struct plan *plan, int step, int member);

/* Stores one member's destination and source for each step, or PLAN_IDLE. A rank can keep these arrays and
 * free the plan. */
void plan_row(const struct plan *plan, int member, int *destinations, int *sources);

/* A plan's modelled cost. A step costs the load on its busiest link, where messages on a slow inter-switch
 * link count for proportionally more. */
struct plan_score {
    int64_t cost;     /* summed over the steps */
    int64_t bound;    /* total load on the busiest link: a lower bound for any schedule */
    int bound_port;   /* that link, or FABRIC_NONE */
    int busiest_port; /* the link that carries most in any one step, or FABRIC_NONE */
    int busiest_messages;
    int64_t guessed_pairs; /* messages with no route in the tables, taken to follow a shortest path */
};

/* Scores a plan, for the `members` that it was created with. Returns false when out of memory or above
 * PLAN_MEMBER_LIMIT. */
bool plan_score(const struct plan *plan, const struct plan_members *members, struct plan_score *score);
