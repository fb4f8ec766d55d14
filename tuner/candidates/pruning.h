/* Decides which of the runtime's candidates are worth searching at a size, and how much scratch memory they
 * need. It inspects their steps and times nothing. */
#pragma once

#include "engine/team.h"
#include "tuner/measure/sampler.h"

/* Collective over `communicator`, which has the team's ranks. A candidate is FIT_POSSIBLE, rather than
 * FIT_LIKELY, outside its algorithm's range of sizes, if it does the same as an earlier one at this size, or
 * if it loads the network far more than another does. */
void pruning_fit(struct team *team, MPI_Comm communicator, const struct candidate *candidates, size_t count,
                 size_t bytes, struct eligibility *eligibilities);
