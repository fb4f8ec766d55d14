/* What the files that make and score plans share. */
#pragma once

#include "fabric/plan/route.h"

/* No plan has many more steps than this for each member: idle steps are not free. */
enum { PLAN_STEPS_PER_MEMBER = 4 };

/* These fail only when out of memory. */
struct plan *plan_fill_steps(const struct route_map *map);
bool plan_score_on(const struct plan *plan, const struct route_map *map, struct plan_score *score);
