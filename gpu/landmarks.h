/* Finds device memory in an element of a derived type, without asking the driver about each of its runs. */
#pragma once

#include "mpi/api.h"

#include <stdint.h>

/* Whether element `index` of the buffer has any device memory. Any thread. */
bool landmarks_show_device(const void *buffer, int64_t index, MPI_Datatype type);
