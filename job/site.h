/* Identifies the cluster that a job runs on. */
#pragma once

#include "table/table.h"

/* Fills in the processor model, the MPI library, today's date and the cluster's name. If `name` is NULL, uses
 * Slurm's cluster name, or else the host name without its domain and number. May be called before
 * MPI_Init. */
void site_describe(const char *name, struct table_cluster *cluster);
