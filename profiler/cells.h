/* The profiler's sums: one cell for each kind of call, shape and size. Nothing here is safe for threads. */
#pragma once

#include "algos/fallback.h"
#include "algos/reduction.h"
#include "table/table.h"

enum { CELL_NAME_CAPACITY = 32 };

/* Holds no pointers and no padding, so it can be compared and sent as bytes. */
struct cell_key {
    char name[CELL_NAME_CAPACITY]; /* "allreduce", "iallreduce", "allreduce_init" */
    enum collective collective;    /* whose rules it follows */
    enum fallback obstacle;        /* why this call stays with the MPI under any table */
    enum operand_class operands;
    struct shape shape;
    int ranks;
    int is_spread;  /* see places_are_spread; a bool would need padding */
    int size_class; /* 0 for no bytes, and else n for sizes up to 2 to the n - 1 */
};

/* Summed over the ranks. */
struct cell {
    struct cell_key key;
    double calls;             /* counted by each communicator's rank 0 alone */
    double rank_calls, bytes; /* counted by every rank */
    double seconds;           /* inside the MPI, for these calls */
    double compared_seconds;  /* the part of that for which the ranks' arrivals were compared */
    double waiting_seconds;   /* the part of that before the last rank arrived */
};

/* Returns the cell, which never moves, and adds it if need be. */
struct cell *cells_find(const struct cell_key *key);

/* Adds another rank's cell to this one's. */
void cells_add(const struct cell *other);

/* Returns a copy of all cells, in order of name, for the caller to free. */
struct cell *cells_list(size_t *count);

/* The time spent waiting for late ranks. Calls that were not compared count like those that were. */
static inline double cell_waiting_seconds(const struct cell *cell)
{
    return cell->compared_seconds > 0 ? cell->seconds * cell->waiting_seconds / cell->compared_seconds : 0;
}

/* Ends the job with a message if `allocated` is NULL, since the other ranks would wait for this one. */
__attribute__((returns_nonnull)) void *profiler_require(void *allocated);
