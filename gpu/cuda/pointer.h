#pragma once

#include "gpu/cuda/driver.h"
#include "gpu/module.h"

enum gpu_memory cuda_memory_at(const void *address);

/* For device or managed memory: see gpu_device_extent. */
size_t cuda_extent(const void *address);

/* The context in which device memory is to be copied. */
CUcontext cuda_context_of(const void *address);

/* The driver is asked each time, because memory stops being pinned when the context that pinned it ends. */
bool cuda_is_pinned(const void *address);
