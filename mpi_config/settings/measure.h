/* What the ranks of one launch of `tutti settings` measure. Each function is collective over a job of at
 * least two ranks, and fills its own entries of `figures`, which are indexed by enum figure. */
#pragma once

#include "db/settings.h"

#include <mpi.h>

/* The process's memory now, and again after every rank has exchanged messages with every other. Call it
 * first, while the MPI is all that the process holds. */
void settings_measure_memory(MPI_Comm world, double *figures);

/* Latency, bandwidth, and the mix that --goal speed is judged on. */
void settings_measure_speed(MPI_Comm world, double *figures);

/* Message and collective rates with one process a core. */
void settings_measure_processes(MPI_Comm world, double *figures);

/* The same rates for threads that share a communicator, and that have one each. Some ranks start the threads
 * and the others sleep and lend their cores. Measures nothing without MPI_THREAD_MULTIPLE. */
void settings_measure_threads(MPI_Comm world, double *figures);

/* The rank half the job away, and so on another node if there is one. An odd rank out gets itself. */
static inline int settings_measure_partner(int rank, int ranks)
{
    const int half = ranks / 2;
    return rank < 2 * half ? (rank + half) % (2 * half) : rank;
}
