/* The measurements in one launch of `tutti settings`. Each settings_measure function that takes a
 * communicator is collective over at least two ranks, and fills its own entries of `figures`, indexed by enum
 * figure. */
#pragma once

#include "db/settings.h"

#include <mpi.h>

/* Measures the process's memory now, and again after every rank has exchanged messages with every other. Call
 * it first, before the process allocates anything beyond the MPI's own memory. */
void settings_measure_memory(MPI_Comm world, double *figures);

/* Measures latency, bandwidth, and the mix of calls that --goal speed minimizes. */
void settings_measure_speed(MPI_Comm world, double *figures);

/* Measures message and collective rates with one process per core. */
void settings_measure_processes(MPI_Comm world, double *figures);

/* Measures the same rates for threads that share a communicator, and for threads with one each. Some ranks
 * start threads, and the others sleep to free their cores. Measures nothing without MPI_THREAD_MULTIPLE. */
void settings_measure_threads(MPI_Comm world, double *figures);

/* The rank half the job away, which is on another node if there are several. In a job of odd size, the last
 * rank is its own partner. */
static inline int settings_measure_partner(int rank, int ranks)
{
    const int half = ranks / 2;
    return rank < 2 * half ? (rank + half) % (2 * half) : rank;
}
