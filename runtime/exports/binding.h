/* Decides, at a process's first MPI call that Tutti intercepts, whether this build can serve its MPI. */
#pragma once

#include <stdbool.h>

#define EXPORT __attribute__((visibility("default")))

/* Returns true once the MPI is bound and the environment is read. Returns false, after one warning, under an
 * MPI with another ABI: the caller must then pass its arguments on untouched. Safe from any thread. */
bool binding_is_ours(void);

/* Where the exported `name`, such as "MPI_Bcast", leads: to the runtime, or to the MPI's own. */
typedef void binding_function(void);
binding_function *binding_target(const char *name);

/* The function of that name that Tutti hides: another tool's, or the MPI's. */
binding_function *binding_next(const char *name);
