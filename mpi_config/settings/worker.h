/* The program that the ranks run in one launch of `tutti settings`. */
#pragma once

#include "db/settings.h"

#include <mpi.h>

enum worker_task {
    WORKER_TASK_SPEED,   /* memory, speed, and the rates with one process per core */
    WORKER_TASK_MEMORY,  /* memory only, which is valid even with more ranks than cores */
    WORKER_TASK_THREADS, /* the rates of threads */
    WORKER_TASK_COUNT
};

const char *worker_task_name(enum worker_task task);

/* Runs the task's measurements and prints the result on rank 0. Collective. Also warns of any of
 * `assignments` ("NAME=VALUE", NULL-terminated) that this MPI does not recognize. */
bool worker_run(MPI_Comm world, enum worker_task task, char *const *assignments);

/* Parses that result. If it is incomplete, returns false and sets every figure to NaN. */
bool worker_parse(const char *result, double figures[FIGURE_COUNT]);
