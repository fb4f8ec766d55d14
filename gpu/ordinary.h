/* Host memory that is known without asking the driver. */
#pragma once

#include <stdbool.h>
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

/* Comes before the first gpu_is_ordinary. */
void gpu_find_ordinary_memory(void);
