/* Detects device memory in an element of a derived datatype, without querying the driver for each contiguous
 * run. */
#pragma once

#include "mpi/api.h"

#include <stdint.h>

/* Whether any part of element `index` of the buffer is in device memory. Thread-safe. */
bool landmarks_show_device(const void *buffer, int64_t index, MPI_Datatype type);
