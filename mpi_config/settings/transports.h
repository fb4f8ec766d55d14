/* Keeps GPU memory working under a setting that lists transports. A list that names only the network and
 * shared memory makes every GPU buffer fail, also on nodes that the measuring job never saw. */
#pragma once

#include "mpi_config/settings/candidates.h"

/* Copies a setting, with the transports for GPU memory put back in its lists. Free the copy with
 * setting_free, even after a failure. */
bool transports_keep_gpus(const struct setting *setting, struct setting *copy, struct error *error);

/* Whether "NAME=VALUE" turns a GPU-aware MPI to a messaging layer that may lack that support, which no
 * addition to a list can mend. */
bool transports_may_lose_gpus(const char *assignment);
