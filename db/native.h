/* What was measured of the MPI library's own algorithms. */
#pragma once

#include "db/results.h"

/* Fills in the processor of the latest cluster that has `cluster`'s name and MPI, and decisions on that MPI's
 * own algorithms. False if there is none. */
bool native_results_find(struct database *database, struct table_cluster *cluster);

/* Whether a choice was ever timed there. */
bool native_results_include(struct database *database, const struct table_cluster *cluster,
                            enum collective collective, const char *choice);

/* Whether any run, on any cluster, timed any. */
bool native_results_exist(struct database *database);
