/* One launch of `tutti settings`, as its ranks see it. */
#pragma once

#include "db/settings.h"

#include <mpi.h>

enum worker_task {
    WORKER_TASK_SPEED,   /* memory, speed, and the rates of one process a core */
    WORKER_TASK_MEMORY,  /* memory alone, which more ranks than cores do not spoil */
    WORKER_TASK_THREADS, /* the rates of threads */
    WORKER_TASK_COUNT
};

const char *worker_task_name(enum worker_task task);

/* Collective. Measures, and has rank 0 print the launch's result. Also complains of any of `assignments`
 * ("NAME=VALUE", ended by NULL) that this MPI cannot have heeded. */
bool worker_run(MPI_Comm world, enum worker_task task, char *const *assignments);

/* Reads that result. False, with every figure NaN, if it is incomplete. */
bool worker_parse(const char *result, double figures[FIGURE_COUNT]);
