/* The profiler's start and end, in MPI_Init and MPI_Finalize. */
#pragma once

#include <stdbool.h>

extern __attribute__((visibility("hidden"))) bool profiler_is_running;

/* Both are collective over MPI_COMM_WORLD. At the end, rank 0 prints the report. */
void profiler_start(void);
void profiler_finish(void);
