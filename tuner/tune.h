/* `tutti tune` from end to end: probes the job, measures every shape, stores the results and writes the
 * table. */
#pragma once

#include "probe/probe.h"
#include "tuner/scope/scope.h"

struct tune_request {
    struct tune_options options;
    struct probe_request probe;
    const char *table_path; /* a table, or a folder of tables */
    const char *database_path;
    const char *profile_path, *cluster_name; /* may be NULL */
    const char *arguments;                   /* the command line, which is stored with the run */
    double timeout_seconds;                  /* see watchdog_start */
    bool resume, replaces_edits;
    const struct family *native_family; /* the MPI's own algorithms; --resume may need it too */
};

/* Runs the tuner. Collective. Only rank 0 accesses files and prints: progress to stderr, and the summary to
 * stdout. A failure is reported on every rank, and leaves an existing table unchanged. */
bool tune_run(MPI_Comm world, const struct tune_request *request, struct error *error);

/* Prints what tune_run would do in a job of this shape. Not collective, and changes no file. */
bool tune_print_plan(const struct job_shape *job, const struct tune_request *request, struct error *error);
