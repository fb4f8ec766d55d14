/* A calibration from end to end: probe, measure every shape, store, and write the table. */
#pragma once

#include "probe/probe.h"
#include "tuner/scope/scope.h"

struct tune_request {
    struct tune_options options;
    struct probe_request probe;
    const char *table_path, *database_path;
    const char *profile_path, *cluster_name; /* may be NULL */
    const char *arguments;                   /* as typed, for the record */
    double timeout_seconds;                  /* see guard.h */
    bool resume;
    const struct family *native_family; /* the MPI's own algorithms; needed even to resume a --native run */
};

/* Collective. Only rank 0 touches files, and prints: progress to stderr, and the summary to stdout. Fails on
 * all ranks alike, and then leaves an old table as it was. */
bool tune_run(MPI_Comm world, const struct tune_request *request, struct error *error);

/* Local. Prints what tune_run would do in a job with this seating, and changes no file. */
bool tune_print_plan(const struct job_shape *job, const struct tune_request *request, struct error *error);
