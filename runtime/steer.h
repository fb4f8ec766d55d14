/* Lets the tuner decide what the dispatch_* calls run on a communicator, whatever the environment says. */
#pragma once

#include "engine/team.h"

/* Collective, before any dispatch_* call on `communicator`, which has at least two ranks. Binds the MPI,
 * starts the runtime and sets up everything that any algorithm could use; all collectives start native.
 * Without `has_gpu`, buffers are taken for host memory. Returns the team, whose group's `meets` says which
 * algorithms apply, or NULL on all ranks. Freeing the communicator releases it all. */
struct team *steer_open(MPI_Comm communicator, size_t memory_cap_bytes, const struct fabric *fabric,
                        bool has_gpu, struct error *error);

/* Cheap and not collective, but every rank must do the same. Serves every size of the method's collective
 * with it. */
void steer_to_method(MPI_Comm communicator, const struct method *method);

/* Likewise. Serves every collective as a job that loaded `table` would. Returns false when out of memory. */
bool steer_to_table(MPI_Comm communicator, const struct table *table);
