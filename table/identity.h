/* How tables name the machine and the MPI that they were tuned on. */
#pragma once

#include "table/table.h"

/* Fills `cpu` from this machine, and `mpi` from the text of MPI_Get_library_version: "MPICH 4.0.2",
 * "Open MPI 4.1.4". Leaves the other fields empty. Takes well under a millisecond. */
void identity_describe(const char *library_version, struct table_cluster *here);

/* False, with the difference, if the table was tuned on another processor or MPI. Versions of an MPI that
 * share their first two numbers count as the same. */
bool identity_matches(const struct table_cluster *tuned, const struct table_cluster *here,
                      struct error *error);

/* Like identity_matches, but also false after a patch upgrade. For the administrator, not for jobs. */
bool identity_is_current(const struct table_cluster *tuned, const struct table_cluster *here,
                         struct error *error);

/* Cuts an MPI's name after the second number of its version: "MPICH 4.0.2" gives "MPICH 4.0". Returns
 * `series`. */
const char *identity_mpi_series(const char *mpi, char series[TABLE_NAME_CAPACITY]);

/* Whether what a user typed to select an MPI or a processor is part of `name`. Only letters, digits and
 * points count, in either case, so "openmpi-4.1" selects "Open MPI 4.1.4". */
bool identity_is_selected(const char *name, const char *typed);
