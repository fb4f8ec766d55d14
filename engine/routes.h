/* A communicator's route plan for alltoall. Planning is expensive, so it waits until enough data has passed
 * to repay it. */
#pragma once

#include "engine/messenger.h"

/* A zeroed one has no plan yet. */
struct routes {
    bool planned;
    size_t unplanned_bytes;              /* that two nodes have exchanged so far */
    struct peer_schedule *peer_schedule; /* NULL before planning, and if it failed; one allocation */
};

/* Counts one call of an algorithm that follows the plan. Returns true, on all ranks at once, if it is time to
 * plan. */
bool routes_are_due(struct routes *routes, struct shape shape, enum collective collective, size_t bytes);

/* Whether planning for so many nodes stays within the memory cap. */
bool routes_can_be_planned(int nodes, size_t cap_bytes);

/* Collective over the messenger's group, which has NEED_TOPOLOGY. */
void routes_plan(struct routes *routes, struct messenger *messenger, const struct topology *topology);
