/* Tells device pointers from host pointers. Never initializes the driver or creates a context.
 * Thread-safe. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The end of the C library's heap. sbrk(0) gives it too, but UCX redirects that to a function which locks. */
extern void *__curbrk;

extern __attribute__((visibility("hidden"))) struct gpu_ordinary_memory {
    uintptr_t heap_start, stack_start, stack_bytes, data_start, data_bytes;
} gpu_ordinary_memory;

/* A fast test for memory that cannot be the driver's: the brk heap, the top of the main thread's stack, and
 * the program's static data. Most buffers of small messages are there. */
static inline bool gpu_is_ordinary(const void *address)
{
    const struct gpu_ordinary_memory *known = &gpu_ordinary_memory;
    const uintptr_t place = (uintptr_t)address;
    return (place < (uintptr_t)__curbrk && place >= known->heap_start) ||
           place - known->stack_start < known->stack_bytes || place - known->data_start < known->data_bytes;
}

/* Asks the driver whether the address is in device or managed memory. */
bool gpu_driver_claims(const void *address);

/* Whether the address is in device or managed memory. */
static inline bool gpu_is_device(const void *address)
{
    return !gpu_is_ordinary(address) && gpu_driver_claims(address);
}

/* The number of bytes from `address` to the end of its device allocation; 0 for host memory. An allocation
 * made with CUDA's virtual memory functions may have unmapped holes of at least GPU_LEAST_HOLE_BYTES. */
size_t gpu_device_extent(const void *address);

enum { GPU_LEAST_HOLE_BYTES = 64 << 10 };

/* False if the range runs past the end of a device allocation. A single copy must not, even if another
 * allocation follows. */
static inline bool gpu_is_one_piece(const void *address, size_t bytes)
{
    const size_t extent = gpu_device_extent(address);
    return extent == 0 || extent >= bytes;
}
