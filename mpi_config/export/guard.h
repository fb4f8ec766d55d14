/* The checks at the top of an exported env.sh. Neither MPI library checks its rules: MPICH crashes on a
 * missing file, and may return no result with another version's. */
#pragma once

#include "base/error.h"

/* Returns a guard for struct env_script, which the caller frees, or NULL on failure. It objects unless
 * `paths`, ended by NULL, and the MPI library that a job would load are as they are now. If `asks_version`,
 * the MPI on the PATH must also call itself `mpi`. */
char *guard_compose(const char *const *paths, const char *mpi, bool asks_version, struct error *error);
