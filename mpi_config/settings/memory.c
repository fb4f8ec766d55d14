#include "mpi_config/settings/measure.h"

#include "job/ranks.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Libraries set a peer's fast path up only after a number of messages: Open MPI waits for 16. */
enum { MESSAGES_PER_SIZE = 24, LARGEST_BYTES = 64 << 10 };

static double kernel_bytes(const char *path, const char *label)
{
    double kibibytes = 0;
    FILE *file = fopen(path, "r");
    if (!file)
        return 0;
    for (char line[256]; fgets(line, sizeof line, file);)
        if (strncmp(line, label, strlen(label)) == 0)
            kibibytes = strtod(line + strlen(label), NULL);
    fclose(file);
    return kibibytes * 1024;
}

/* Pages of program files are left out: a rank's share of them falls as more ranks run, and would hide the
 * growth that matters. Shared-memory segments are counted. */
static void record_memory(MPI_Comm world, double *proportional_bytes, double *peak_bytes)
{
    static const char rollup[] = "/proc/self/smaps_rollup";
    ranks_sleep_barrier(world);
    double sums[] = {kernel_bytes(rollup, "Pss:") - kernel_bytes(rollup, "Pss_File:"),
                     kernel_bytes("/proc/self/status", "VmHWM:")};
    ranks_sleep_barrier(world);
    MPI_Allreduce(MPI_IN_PLACE, sums, 2, MPI_DOUBLE, MPI_SUM, world);
    *proportional_bytes = sums[0] / ranks_count(world);
    *peak_bytes = sums[1] / ranks_count(world);
}

/* Yields while it waits, so that jobs with more ranks than cores still finish quickly. */
static void exchange(char *buffer, int bytes, int to, int from, MPI_Comm world)
{
    MPI_Request requests[2];
    MPI_Status statuses[2];
    MPI_Irecv(buffer + LARGEST_BYTES, bytes, MPI_BYTE, from, 0, world, &requests[0]);
    MPI_Isend(buffer, bytes, MPI_BYTE, to, 0, world, &requests[1]);
    for (int done; MPI_Testall(2, requests, &done, statuses) == MPI_SUCCESS && !done;)
        sched_yield();
}

void settings_measure_memory(MPI_Comm world, double *figures)
{
    static const int sizes[] = {8, 2 << 10, LARGEST_BYTES};
    const int rank = ranks_own(world), ranks = ranks_count(world);
    char *buffer = ranks_allocate(2, LARGEST_BYTES);
    memset(buffer, 1, 2 * LARGEST_BYTES);
    record_memory(world, &figures[FIGURE_START_PSS_BYTES], &figures[FIGURE_START_PEAK_BYTES]);
    for (int shift = 1; shift < ranks; shift++)
        for (size_t size = 0; size < sizeof sizes / sizeof *sizes; size++)
            for (int left = sizes[size] < LARGEST_BYTES ? MESSAGES_PER_SIZE : 2; left > 0; left--)
                exchange(buffer, sizes[size], (rank + shift) % ranks, (rank + ranks - shift) % ranks, world);
    record_memory(world, &figures[FIGURE_TRAFFIC_PSS_BYTES], &figures[FIGURE_TRAFFIC_PEAK_BYTES]);
    free(buffer);
}
