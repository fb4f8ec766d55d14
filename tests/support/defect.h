/* Legal calls that an MPI library gets wrong by itself. docs/safety.md lists them. */
#pragma once

#include "tests/support/trial.h"

/* Whether EXPECT_SERVED is set: the job promises that a preloaded library serves data movement and the common
 * reductions on every communicator of two ranks or more, so that those calls need no detour. */
bool defect_calls_are_served(void);

/* Changes a trial that would meet a defect into the nearest one that does not. All ranks change the shared
 * fields alike. */
void defect_avoid(struct trial *trial);
