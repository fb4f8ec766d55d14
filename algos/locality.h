/* A team's place in the cluster, as generators need it. */
#pragma once

#include "algos/schedule.h"
#include "algos/team.h"

/* Collective. `fabric` may be NULL; it is the same on all ranks and outlives the result. Adds NEED_TOPOLOGY
 * to team->meets where that holds. Returns NULL on all ranks if any is out of memory. */
struct locality *locality_create(struct team *team, const struct fabric *fabric);

/* Local. Accepts NULL. */
void locality_destroy(struct locality *locality);

const struct placement *locality_placement(const struct locality *locality);
