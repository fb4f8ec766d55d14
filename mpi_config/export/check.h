/* Checks exported rules inside an MPI job that was started with the export's env.sh. */
#pragma once

#include "mpi_config/export/ruleset.h"

/* For each rule whose shape fits in the job, checks that its algorithm really runs, and that it gives correct
 * results for a plain call and for a corner case. Collective; `ruleset` is read only on rank 0. All ranks get
 * the number of rules checked, or the same error. */
bool export_check(MPI_Comm world, const struct ruleset *ruleset, size_t *checked, struct error *error);
