/* Times a table against the MPI's own collectives, on the cases of the README's figures: the barrier, and
 * nine collectives from 8 B to 2 MiB, a factor of 4 apart. */
#pragma once

#include "table/table.h"

#include <mpi.h>

enum { BENCH_SIZE_COUNT = 10 };
#define BENCH_COLLECTIVE_COUNT (COLLECTIVE_SCATTER + 1)

struct bench_result {
    struct shape shape;
    double speedups[BENCH_COLLECTIVE_COUNT]
                   [BENCH_SIZE_COUNT]; /* 0 where there is no case, or it was not measured */
    int case_count;                    /* those that should have been */
};

static inline size_t bench_size(int index)
{
    return (size_t)8 << 2 * index;
}

/* Collective; fills `result` on rank 0. `path` is a table or a folder of tables. Fails for a wrong result. */
bool bench_run(MPI_Comm world, const char *path, double budget_seconds, struct bench_result *result,
               struct error *error);
