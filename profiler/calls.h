/* Records collective calls, and the time that completing their requests takes. Safe from any thread. */
#pragma once

#include "mpi/arguments.h"
#include "profiler/cells.h"

/* After a call that succeeded and began at `start_seconds`. */
void calls_note(const struct arguments *arguments, double start_seconds);

enum { CALLS_FEW_REQUESTS = 8 };

/* One call that starts, tests or waits for requests. */
struct request_call {
    const MPI_Request *requests; /* the program's array */
    int active_count, found_count;
    struct found_request {
        int index;
        MPI_Request handle; /* as it was before the call */
    } * found, few[CALLS_FEW_REQUESTS];
    double start_seconds;
};

/* Go around such a call. Its time is split evenly among its requests, and the collectives' parts count for
 * them. */
void calls_before_requests(struct request_call *call, int count, const MPI_Request *requests);
void calls_after_requests(struct request_call *call, bool has_started);

/* Before MPI_Request_free. */
void calls_forget_request(MPI_Request request);
