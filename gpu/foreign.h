/* Memory that Tutti would take for the host's: AMD's and Intel's GPUs', and NVIDIA's in a build without CUDA.
 */
#pragma once

#include <stdbool.h>

/* Whether this process may pass such memory to the MPI. Call it once the MPI has started. */
bool gpu_foreign_memory_is_possible(void);
