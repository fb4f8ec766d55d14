#include "mpi_config/settings/measure.h"

#include "base/clock.h"
#include "base/median.h"
#include "job/ranks.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LARGEST_BYTES = 1 << 20, ALLTOALL_BYTES = 1 << 10, BATCH_COUNT = 11 };
static const double BATCH_SECONDS = 0.5e-3;

enum pattern { PATTERN_EXCHANGE, PATTERN_ALLREDUCE, PATTERN_ALLTOALL };

struct step {
    enum pattern pattern;
    int bytes;
};

/* The sizes lie on both sides of the usual eager limits. */
static const struct step mix[] = {
    {PATTERN_EXCHANGE, 8},         {PATTERN_EXCHANGE, 2 << 10},        {PATTERN_EXCHANGE, 16 << 10},
    {PATTERN_EXCHANGE, 128 << 10}, {PATTERN_EXCHANGE, LARGEST_BYTES},  {PATTERN_ALLREDUCE, 8},
    {PATTERN_ALLREDUCE, 64 << 10}, {PATTERN_ALLTOALL, ALLTOALL_BYTES},
};
enum { MIX_COUNT = sizeof mix / sizeof *mix, LATENCY_STEP = 0, BANDWIDTH_STEP = 4 };

struct traffic {
    MPI_Comm world;
    int partner;
    char *input, *output;
};

static void run_step(const struct traffic *traffic, struct step step)
{
    switch (step.pattern) {
    case PATTERN_EXCHANGE:
        MPI_Sendrecv(traffic->input, step.bytes, MPI_BYTE, traffic->partner, 0, traffic->output, step.bytes,
                     MPI_BYTE, traffic->partner, 0, traffic->world, MPI_STATUS_IGNORE);
        break;
    case PATTERN_ALLREDUCE:
        MPI_Allreduce(traffic->input, traffic->output, step.bytes / 8, MPI_INT64_T, MPI_MAX, traffic->world);
        break;
    case PATTERN_ALLTOALL:
        MPI_Alltoall(traffic->input, step.bytes, MPI_BYTE, traffic->output, step.bytes, MPI_BYTE,
                     traffic->world);
        break;
    }
}

/* A call's time on the slowest rank. */
static double time_batch(const struct traffic *traffic, struct step step, int calls)
{
    MPI_Barrier(traffic->world);
    double seconds = clock_seconds();
    for (int call = 0; call < calls; call++)
        run_step(traffic, step);
    seconds = (clock_seconds() - seconds) / calls;
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, traffic->world);
    return seconds;
}

static double time_step(const struct traffic *traffic, struct step step)
{
    double seconds[BATCH_COUNT];
    int calls = 1;
    time_batch(traffic, step, 2);
    while (calls * time_batch(traffic, step, calls) < BATCH_SECONDS)
        calls *= 2;
    for (int batch = 0; batch < BATCH_COUNT; batch++)
        seconds[batch] = time_batch(traffic, step, calls);
    return median_above_zero(seconds, BATCH_COUNT);
}

void settings_measure_speed(MPI_Comm world, double *figures)
{
    const int ranks = ranks_count(world);
    const size_t bytes = LARGEST_BYTES + (size_t)ranks * ALLTOALL_BYTES;
    char *buffer = ranks_allocate(2, bytes);
    memset(buffer, 1, 2 * bytes);
    const struct traffic traffic = {world, settings_measure_partner(ranks_own(world), ranks), buffer,
                                    buffer + bytes};
    double seconds[MIX_COUNT], log_sum = 0;
    for (int step = 0; step < MIX_COUNT; step++) {
        seconds[step] = time_step(&traffic, mix[step]);
        log_sum += log(seconds[step]);
    }
    figures[FIGURE_LATENCY_SECONDS] = seconds[LATENCY_STEP];
    figures[FIGURE_BYTES_PER_SECOND] = mix[BANDWIDTH_STEP].bytes / seconds[BANDWIDTH_STEP];
    figures[FIGURE_MIX_SECONDS] = exp(log_sum / MIX_COUNT);
    free(buffer);
}
