/* Detects a CUDA-aware MPI. */
#pragma once

#include <stdbool.h>

/* Whether the MPI reports that it accepts device pointers. TUTTI_CUDA_AWARE overrides the answer. Not
 * collective. */
bool gpu_mpi_is_aware(void);
