/* How tables name the machine and the MPI that they were tuned on. */
#pragma once

#include "table/table.h"

/* Fills `cpu` from this machine, and `mpi` from the text of MPI_Get_library_version: "MPICH 4.0.2",
 * "Open MPI 4.1.4". Leaves the other fields empty. Takes well under a millisecond. */
void identity_describe(const char *library_version, struct table_cluster *here);

/* False, with the difference, if the table was tuned on another processor or MPI. */
bool identity_matches(const struct table_cluster *tuned, const struct table_cluster *here,
                      struct error *error);

/* `path` is a table, or a folder of tables from which the one for `here` is taken. The caller frees the
 * result, which is NULL on failure. */
char *identity_find_table(const char *path, const struct table_cluster *here, struct error *error);
