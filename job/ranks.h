/* Helpers that the ranks of a measuring job use between measurements. */
#pragma once

#include "base/error.h"

#include <mpi.h>
#include <stddef.h>

/* This process's rank in `comm`, and the size of `comm`. */
int ranks_own(MPI_Comm comm);
int ranks_count(MPI_Comm comm);

/* A barrier in which waiting ranks sleep, so that they do not disturb those still measuring. Ranks leave it
 * up to a few milliseconds apart: follow it with a plain barrier before timing anything. */
void ranks_sleep_barrier(MPI_Comm comm);

/* Collective; waiting ranks sleep. Returns true if `ok` is true on every rank. Otherwise every rank gets the
 * error of the lowest rank that failed. */
bool ranks_agree(MPI_Comm comm, bool ok, struct error *error);

/* Like calloc, but when out of memory prints an error and aborts the job, since the other ranks cannot
 * continue without this one. */
__attribute__((returns_nonnull)) void *ranks_allocate(size_t count, size_t item_bytes);
