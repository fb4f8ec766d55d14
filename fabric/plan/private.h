/* What the files that make and score plans share. */
#pragma once

#include "fabric/plan/route.h"

/* No plan has many more steps than this for each member: idle steps are not free. */
enum { PLAN_STEPS_PER_MEMBER = 4 };

struct plan_turn {
    int16_t destination, source;
};

/* Either a shift around a ring of step_count + 1 places, or a table. */
struct plan {
    int member_count, step_count;
    int *place_of, *member_at; /* the latter is PLAN_IDLE at an empty place */
    struct plan_turn *turns;   /* step by step, one for each member */
};

/* These fail only when out of memory. */
struct plan *plan_fill_steps(const struct route_map *map);
bool plan_score_on(const struct plan *plan, const struct route_map *map, struct plan_score *score);
