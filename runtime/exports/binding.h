/* Decides, at a process's first collective, whether this build can serve its MPI. */
#pragma once

#include <stdbool.h>

#define EXPORT __attribute__((visibility("default")))

/* True once the runtime has started. False, after one warning, under an MPI with another ABI: the caller must
 * then pass its arguments on untouched. Safe from any thread. */
bool binding_is_ours(void);

/* Where the exported `name`, such as "MPI_Bcast", leads: to the runtime, or to the MPI's own. */
typedef void binding_function(void);
binding_function *binding_target(const char *name);
