/* Which GPUs' memory the MPI itself accepts. Ask only once it has started. */
#pragma once

#include <stdbool.h>

/* As MPICH numbers them. */
enum gpu_vendor { GPU_VENDOR_CUDA, GPU_VENDOR_ZE, GPU_VENDOR_HIP };

/* What the MPI says. */
bool gpu_mpi_claims(enum gpu_vendor vendor);

/* Whether it takes CUDA memory, by TUTTI_CUDA_AWARE or else by what it says. Thread-safe. */
bool gpu_mpi_is_aware(void);
