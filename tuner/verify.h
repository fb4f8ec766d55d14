/* Checks a table against this job, afresh: is it for this machine and MPI, can its rules run, are their
 * results right, and are they still no slower than native? */
#pragma once

#include "base/error.h"

#include <mpi.h>

struct verify_request {
    const char *table_path; /* a table, or a folder of tables */
    double budget_seconds;  /* 0 means the default */
    double timeout_seconds; /* see guard.h */
    bool quiet;             /* print only what is amiss */
};

/* Collective. Rank 0 reads the table and prints a line for each rule. Fails on all ranks alike, also when the
 * table does not pass. */
bool verify_run(MPI_Comm world, const struct verify_request *request, struct error *error);
