/* What any one rank may bring into a job, and all ranks must then allow for. */
#pragma once

#include "algos/choose.h"
#include "mpi/api.h"

#include <stdatomic.h>

struct conditions {
    bool has_tool;          /* on some rank, a library wraps the collectives */
    enum fallback obstacle; /* why every call must be left to the MPI, or FALLBACK_NONE */
};

/* Whether this process has a tool; set before conditions_agree. */
extern __attribute__((visibility("hidden"))) atomic_bool conditions_tool_is_here;

/* Whether any agreement so far has found one. */
extern __attribute__((visibility("hidden"))) atomic_bool conditions_tool_was_met;

/* Collective, on a private communicator. Every rank gets the same. */
struct conditions conditions_agree(MPI_Comm communicator);

/* Likewise. */
struct gpus conditions_agree_on_gpus(MPI_Comm communicator, bool has_gpu);
