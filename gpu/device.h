/* A GPU for Tutti's own commands to measure on. The runtime never uses this: it creates a context. */
#pragma once

#include "base/error.h"

#include <stddef.h>

/* Loads the driver. Fails, saying why, if this node has no GPU that Tutti can use. */
bool gpu_device_count(int *count, struct error *error);

/* Makes the GPU's primary context current on this thread, until it is closed. */
bool gpu_device_open(int ordinal, struct error *error);
void gpu_device_close(int ordinal);

/* On the open GPU. NULL when it is full. */
void *gpu_device_allocate(size_t bytes);
void gpu_device_free(void *buffer);
