/* The real run that an export has to pass, as its ranks see it. The job is started with the export's env.sh.
 */
#pragma once

#include "mpi_config/export/ruleset.h"

/* Collective. For each rule whose shape the job holds, checks that its algorithm is the one that runs, and
 * gives right results for a plain call and for an awkward one. `selection` counts on rank 0 only. All ranks
 * get the number of rules that were checked, or the same error. */
bool export_check(MPI_Comm world, const struct ruleset *ruleset, size_t *checked, struct error *error);
