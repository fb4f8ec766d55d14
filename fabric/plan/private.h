/* Helpers shared by the files that create and score plans. */
#pragma once

#include "fabric/plan/route.h"

/* The approximate limit on steps per member. Idle steps cost time too. */
enum { PLAN_STEPS_PER_MEMBER = 4 };

/* Builds the route-aware schedule. Returns NULL when out of memory. */
struct plan *plan_fill_steps(const struct route_map *map);

/* Like plan_score, with routes that are already computed. */
bool plan_score_on(const struct plan *plan, const struct route_map *map, struct plan_score *score);
