/* Splits each call's time into waiting for late ranks and the collective's own work.
 *
 * No rank is held up for it. Each notes when it came to a communicator's calls, and after every so many calls
 * starts a non-blocking reduction of those notes, which it looks at when that has finished.
 *
 * On one node the ranks share a clock, so a rank waited until the last one came. Across nodes they do not,
 * and the shortest time that any rank spent in a call is taken as its work. Nothing here is safe for threads.
 */
#pragma once

#include "mpi/api.h"
#include "profiler/cells.h"

/* One call on one rank. Its time counts as one stretch that ends at `end_seconds`. */
struct arrival {
    struct cell *cell; /* NULL until the call has finished */
    double start_seconds, end_seconds, busy_seconds;
    bool is_root;
};

/* Those of one intracommunicator. Initialize it as {handle, shares_clock}. */
struct arrivals {
    MPI_Comm handle;
    bool shares_clock;
    struct batch *filling, *sent;
};

bool arrivals_bind(struct error *error);

/* Every rank must call both for the same calls: the first to get a call's record, which lasts until the call
 * has finished, and the second once it has filled in what it knows. */
struct arrival *arrivals_add(struct arrivals *arrivals);
void arrivals_send_if_full(struct arrivals *arrivals);

/* Collective, but does not wait. After it, nothing may be added. */
void arrivals_send_rest(struct arrivals *arrivals);

/* Adds what has come back to the cells. Returns whether nothing is under way on the communicator any more. */
bool arrivals_collect(struct arrivals *arrivals);
