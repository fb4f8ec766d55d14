/* Finds which of the MPI library's functions a collective call runs. A library may accept a choice of
 * algorithm and silently run another, so the stack is the only evidence.
 *
 * One rank enters the call while the others sleep, and a timer signal records its stack while it waits. That
 * works at every size and for barriers, and does not alter the call. */
#pragma once

#include "tuner/measure/workload.h"

#include <mpi.h>
#include <stddef.h>
#include <stdint.h>

enum { TRACE_CAPACITY = 32 };

/* The library's functions on the stack, outermost first, as offsets into it. */
struct trace {
    size_t count;
    uintptr_t functions[TRACE_CAPACITY];
};

/* A workload, and the collective that it has been set to. */
struct traced_call {
    enum collective collective;
    const struct workload *workload;
};

/* Traces one call on `communicator`, which is `ranks` or a duplicate of it. Collective over `ranks`. Every
 * rank gets the same trace, which is empty if no stack was captured. */
void trace_take(MPI_Comm ranks, MPI_Comm communicator, const struct traced_call *call, struct trace *trace);

/* The name of one of a trace's functions, or "" if the library does not export it. */
const char *trace_name(uintptr_t function);

/* The number of outer functions that both traces share. */
size_t trace_common_depth(const struct trace *a, const struct trace *b);
