#pragma once

#include <stdbool.h>

/* Whether the MPI says that it takes device pointers, unless TUTTI_CUDA_AWARE says otherwise. Local. */
bool gpu_mpi_is_aware(void);
