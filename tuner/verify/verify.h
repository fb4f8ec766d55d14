/* `tutti verify`: checks that a table was made for this machine and MPI, that its rules can run and give
 * correct results, and that they are still no slower than native. */
#pragma once

#include "base/error.h"

#include <mpi.h>

struct verify_request {
    const char *table_path; /* a table, or a folder of tables */
    double budget_seconds;  /* 0 means the default */
    double timeout_seconds; /* see watchdog_start */
    bool quiet;             /* print only problems */
    bool without_job;       /* call only verify_files */
};

/* Collective. Rank 0 reads the table and prints one line per rule. Fails on every rank if there is an error
 * or the table does not pass. */
bool verify_run(MPI_Comm world, const struct verify_request *request, struct error *error);
