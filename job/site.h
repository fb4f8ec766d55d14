/* Which cluster a job runs on. */
#pragma once

#include "table/table.h"

/* Fills the processor, the MPI library, today's date and the name: `name`, or if that is NULL Slurm's name
 * for the cluster, or else this host's name without its domain and number. Does not need MPI to be started.
 */
void site_describe(const char *name, struct table_cluster *cluster);
