/* The phase of a hierarchical algorithm in which the nodes' first ranks call the MPI's own collective. */
#pragma once

#include "algos/call.h"
#include "engine/world.h"

/* Collective over the world's leaders, for a `call` of all the world's ranks. A barrier, bcast, reduce or
 * allreduce has the call's size. An allgather is in place, with a block for each rank of a node. Returns an
 * MPI error code. */
int native_phase_run(const struct world *world, enum collective collective, const struct call *call,
                     char *target, const char *source);
