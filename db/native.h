/* Queries on the measurements of the MPI library's own algorithms. */
#pragma once

#include "db/results.h"

/* Finds the latest cluster with `cluster`'s name and MPI that has winners among the MPI's own algorithms and
 * a processor that `cpu` selects, and fills that in. Returns false if there is none. */
bool native_results_find(struct database *database, const char *cpu, struct table_cluster *cluster);

/* Whether `choice` was ever timed for this collective on this cluster. */
bool native_results_include(struct database *database, const struct table_cluster *cluster,
                            enum collective collective, const char *choice);

/* Whether any run on any cluster timed this MPI's own algorithms. */
bool native_results_exist(struct database *database, const char *mpi);
