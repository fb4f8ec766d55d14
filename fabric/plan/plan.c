#include "fabric/plan/plan.h"

#include <stdlib.h>

const char *plan_kind_name(enum plan_kind kind)
{
    static const char *const names[PLAN_KIND_COUNT] = {"shift", "switch_sorted", "leaf_padded", "routed"};
    return names[kind];
}

void plan_free(struct plan *plan)
{
    if (!plan)
        return;
    free(plan->place_of);
    free(plan->member_at);
    free(plan->turns);
    free(plan);
}

int plan_step_count(const struct plan *plan)
{
    return plan->step_count;
}

static int member_ahead(const struct plan *plan, int member, int distance)
{
    const int place = plan->place_of[member] + distance, places = plan->step_count + 1;
    return plan->member_at[place < places ? place : place - places];
}

int plan_destination(const struct plan *plan, int step, int member)
{
    return plan->turns ? plan->turns[step * plan->member_count + member].destination
                       : member_ahead(plan, member, step + 1);
}

void plan_row(const struct plan *plan, int member, int *destinations, int *sources)
{
    for (int step = 0; step < plan->step_count; step++) {
        destinations[step] = plan_destination(plan, step, member);
        sources[step] = plan->turns ? plan->turns[step * plan->member_count + member].source
                                    : member_ahead(plan, member, plan->step_count - step);
    }
}
