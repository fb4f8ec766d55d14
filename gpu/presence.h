/* Detects whether the application has loaded the CUDA driver, which it may do at any time. The runtime never
 * loads it. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

struct link_map;

/* Points into the dynamic linker's list, at the link after the last library known not to be the driver. */
extern __attribute__((visibility("hidden"))) struct link_map *const volatile *_Atomic gpu_presence_link;

/* A lock-free test of two loads. False means that no pointer can be device memory. After true, call
 * gpu_presence_find, which resets this test if the new library was not the driver. */
static inline bool gpu_may_be_loaded(void)
{
    return *atomic_load_explicit(&gpu_presence_link, memory_order_acquire) != 0;
}

/* NULL until gpu_presence_find has found it. */
extern __attribute__((visibility("hidden"))) void *_Atomic gpu_presence_driver;

/* Returns the driver's handle for dlsym, or NULL if it is not loaded. Once found, it stays loaded.
 * Thread-safe. */
void *gpu_presence_find(void);
