/* Runs a generator's steps as they are emitted. */
#pragma once

#include "engine/messenger.h"

/* `node_channel` serves the node phases; without one they go by messages, with the same results. Returns an
 * MPI error code. */
int executor_run(struct messenger *messenger, struct shm *node_channel, generator *generate,
                 const struct problem *problem, const struct call *call);
