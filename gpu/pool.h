/* The bounded pool of pinned host memory through which device buffers are staged. Other processes on the node
 * can map its areas, which saves a copy between their staging buffers. Thread-safe. */
#pragma once

#include "gpu/queue.h"

#include <stdint.h>

/* Identifies an area to another process. Holds no pointers; all zero for an area that cannot be shared. */
struct gpu_area_name {
    uint64_t secret, inode, bytes;
    int32_t process, file;
    char host[72];
};

struct gpu_area {
    char *memory; /* aligned to a page */
    struct gpu_area_name name;
};

/* Returns an area of at least `bytes`, pinned through `queue`, or NULL when out of memory. Beyond the pool's
 * cap, or when the driver can pin no more, the area is pageable memory, which costs nothing until it is
 * touched. */
struct gpu_area *gpu_pool_acquire(struct gpu_queue *queue, size_t bytes);

/* Maps another process's area. Returns NULL if it is on another node or inaccessible. */
struct gpu_area *gpu_pool_attach(struct gpu_queue *queue, const struct gpu_area_name *name);

/* Releases an area, which may be NULL. No copy may still be using it. */
void gpu_pool_release(struct gpu_area *area);
