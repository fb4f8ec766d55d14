/* What the ranks of a measuring job do together between measurements. */
#pragma once

#include "base/error.h"

#include <mpi.h>
#include <stddef.h>

int ranks_own(MPI_Comm comm);
int ranks_count(MPI_Comm comm);

/* A barrier in which waiting ranks sleep, so that they do not disturb those still measuring. Ranks leave it
 * up to a few milliseconds apart: follow it with a plain barrier before timing anything. */
void ranks_sleep_barrier(MPI_Comm comm);

/* Collective, and sleeps likewise. True if `ok` on every rank; otherwise every rank gets the error of the
 * lowest one that failed. */
bool ranks_agree(MPI_Comm comm, bool ok, struct error *error);

/* Zeroed memory, for the caller to free. A rank that runs out cannot go on with the others, so it says so
 * and ends the job. */
__attribute__((returns_nonnull)) void *ranks_allocate(size_t count, size_t item_bytes);
