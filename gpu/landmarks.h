/* Detects device memory in an element of a derived datatype, without querying the driver for each contiguous
 * run. */
#pragma once

#include "gpu/pointer.h"
#include "mpi/api.h"

#include <stdint.h>

/* Looks at element `index` of the buffer, and returns as gpu_look_at does. Thread-safe. */
bool landmarks_look_at(struct gpu_sighting *sighting, const void *buffer, int64_t index, MPI_Datatype type);
