/* The MPI job that a measuring command runs in. */
#pragma once

#include <mpi.h>
#include <stdbool.h>

/* Runs on every rank, between MPI's start and end, and returns an exit status. */
typedef int job_body(MPI_Comm world, void *context);

/* Whether a launcher (Hydra, Open MPI's, srun) started this process. Does not start MPI. */
bool job_is_launched(void);

/* $MPIEXEC, or the build's launcher. It may have options after the program. */
const char *job_launcher(void);

/* Sets this process's environment so that, in jobs that it starts on this machine, job_run binds a rank to
 * each core (any further ranks stay unbound), and Open MPI accepts root. Returns the number of cores, or 0 on
 * failure. From then on job_is_launched is true here too. */
int job_prepare_local(void);

/* Runs `body` in the job that this process is part of, and returns the worst status of any rank. Started
 * bare, the process instead becomes $MPIEXEC, or the build's launcher, which starts the same command line
 * again with one rank bound to each local core: on a one-core machine, that is a job of one rank. Prints
 * its own errors. `argc` and `argv` are the command's, with their strings unchanged. */
int job_run(int argc, char **argv, int thread_level, job_body *body, void *context);
