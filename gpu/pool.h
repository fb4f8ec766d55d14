/* The bounded pool of pinned host memory that device buffers are staged through. Other processes on the node
 * can map its areas, which saves the copy from one process's staging memory to the other's. Any thread. */
#pragma once

#include "gpu/queue.h"

#include <stdint.h>

/* How another process finds an area. Plain data; all zero for an area that cannot be shared. */
struct gpu_area_name {
    uint64_t secret, inode, bytes;
    int32_t process, file;
    char host[72];
};

struct gpu_area {
    char *memory; /* aligned to a page */
    struct gpu_area_name name;
};

/* At least `bytes`, pinned through `queue`. Past the pool's cap, or when the driver can pin no more, it is
 * ordinary memory, whose pages cost nothing until they are touched. NULL when out of memory. */
struct gpu_area *gpu_pool_acquire(struct gpu_queue *queue, size_t bytes);

/* Another process's area, or NULL if it is on another node or out of reach. */
struct gpu_area *gpu_pool_attach(struct gpu_queue *queue, const struct gpu_area_name *name);

/* No copy may still be using the area. Accepts NULL. */
void gpu_pool_release(struct gpu_area *area);
