/* Tells device pointers from host pointers. Never initializes the driver or creates a context.
 * Thread-safe. */
#pragma once

#include "gpu/module.h"
#include "gpu/ordinary.h"

static inline enum gpu_memory gpu_memory_at(const void *address)
{
    return gpu_is_ordinary(address) || !gpu_module ? GPU_MEMORY_HOST : gpu_module->memory_at(address);
}

/* Whether the address is in device or managed memory. */
static inline bool gpu_is_device(const void *address)
{
    return gpu_memory_at(address) != GPU_MEMORY_HOST;
}

/* What has been seen of a buffer. A zeroed one has seen only host memory. */
struct gpu_sighting {
    bool on_device;
    const void *managed; /* an address in managed memory, if there was any */
};

/* Returns whether there is no need to look further. */
static inline bool gpu_look_at(struct gpu_sighting *sighting, const void *address)
{
    const enum gpu_memory memory = gpu_memory_at(address);
    if (memory == GPU_MEMORY_MANAGED)
        sighting->managed = address;
    return sighting->on_device |= memory == GPU_MEMORY_DEVICE;
}

/* The number of bytes from `address` to the end of its device allocation; 0 for host memory. An allocation
 * made with CUDA's virtual memory functions may have unmapped holes of at least GPU_LEAST_HOLE_BYTES. */
static inline size_t gpu_device_extent(const void *address)
{
    return gpu_is_device(address) ? gpu_module->extent(address) : 0;
}

enum { GPU_LEAST_HOLE_BYTES = 64 << 10 };

/* False if the range runs past the end of a device allocation. A single copy must not, even if another
 * allocation follows. */
static inline bool gpu_is_one_piece(const void *address, size_t bytes)
{
    const size_t extent = gpu_device_extent(address);
    return extent == 0 || extent >= bytes;
}
