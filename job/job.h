/* Starts and ends the MPI job that a measuring command runs in. */
#pragma once

#include <mpi.h>
#include <stdbool.h>

/* A command's work. Runs on every rank between MPI_Init and MPI_Finalize, and returns an exit status. */
typedef int job_body(MPI_Comm world, void *context);

/* Whether a launcher (Hydra, Open MPI's, srun) started this process. Does not start MPI. */
bool job_is_launched(void);

/* The launcher's command line: $MPIEXEC, which may include options, or the one given to job_use_launcher. */
const char *job_launcher(void);
void job_use_launcher(const char *launcher);

/* Prepares this process's environment for launching jobs on this machine: job_run will bind one rank per
 * core, leaving further ranks unbound, and Open MPI will accept root. Returns the number of cores, or 0 on
 * failure. Afterwards job_is_launched is true in this process too. */
int job_prepare_local(void);

/* Initializes MPI, runs `body`, and returns the highest exit status of any rank. Prints its own errors.
 *
 * If no launcher started this process, it executes job_launcher instead, which runs the same command line
 * with one rank per local core. `argc` and `argv` must be the subcommand's, unmodified. */
int job_run(int argc, char **argv, int thread_level, job_body *body, void *context);
