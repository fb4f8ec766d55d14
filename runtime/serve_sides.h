/* Serves the calls that have no inlined path: non-blocking and persistent ones, those among neighbours, and
 * alltoallw. */
#pragma once

#include "mpi/arguments.h"
#include "runtime/communicator.h"
#include "runtime/environment.h"

ALWAYS_INLINE bool serve_sides_takes(const struct arguments *a)
{
    const struct collective_traits *traits = &collective_traits[a->collective];
    return a->form != FORM_BLOCKING || traits->among_neighbours || traits->lists_types;
}

/* Whether a call that may have GPU buffers, and has no device rule, belongs to the MPI. */
static inline bool serve_leaves_gpu_buffers(const struct communicator *state, const struct arguments *a)
{
    return state->context->gpus.mpi_takes_them &&
           !(environment.reproducible && collective_traits[a->collective].reduces);
}

/* For a communicator that has started, or a stand-in. */
int serve_sides(struct communicator *state, const struct arguments *arguments);
