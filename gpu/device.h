/* Opens a GPU for Tutti's measuring commands. The runtime must not use this, because it creates a CUDA
 * context. */
#pragma once

#include "base/error.h"

#include <stddef.h>

/* Loads the driver and counts the GPUs. Fails if this node has none that Tutti can use. Staging also needs
 * gpu_module_load. */
bool gpu_device_count(int *count, struct error *error);

/* Makes the GPU's primary context current on this thread, until it is closed. */
bool gpu_device_open(int ordinal, struct error *error);
void gpu_device_close(int ordinal);

/* Allocates memory on the open GPU. Returns NULL when it is full. */
void *gpu_device_allocate(size_t bytes);
void gpu_device_free(void *buffer);
