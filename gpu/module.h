/* The module that talks to the CUDA driver, lib/tutti/cuda.so. It is made from gpu/cuda/, is the same for
 * every MPI, and is loaded only on a node that has an NVIDIA device. Without it, all memory is host memory.
 */
#pragma once

#include "base/error.h"

#include <stddef.h>

struct gpu_queue;

enum gpu_memory { GPU_MEMORY_HOST, GPU_MEMORY_MANAGED, GPU_MEMORY_DEVICE };

/* pointer.h and queue.h describe these. None is given a null queue. */
struct gpu_module {
    const char *version;
    bool (*bind)(struct error *error); /* loads the driver, but does not start it */
    enum gpu_memory (*memory_at)(const void *address);
    size_t (*extent)(const void *address);
    bool (*acquire)(const void *address, struct gpu_queue **queue, struct error *error);
    bool (*finish)(struct gpu_queue *queue, struct error *error);
    bool (*release)(struct gpu_queue *queue, struct error *error);
    void (*await_default_stream)(struct gpu_queue *queue);
    bool (*reaches)(const struct gpu_queue *queue, const void *address);
    void (*copy_foreign)(struct gpu_queue *queue, void *to, const void *from, size_t bytes);
    void (*copy_rows)(struct gpu_queue *queue, void *to, size_t to_pitch, const void *from, size_t from_pitch,
                      size_t row_bytes, size_t rows);
    void (*mark)(struct gpu_queue *queue, size_t mark);
    bool (*reached)(struct gpu_queue *queue, size_t mark);
    bool (*failed)(const struct gpu_queue *queue);
    bool (*pin)(struct gpu_queue *queue, void *memory, size_t bytes);
    bool (*unpin)(struct gpu_queue *queue, void *memory);
};

/* NULL until it is loaded. It then stays. */
extern __attribute__((visibility("hidden"))) const struct gpu_module *gpu_module;

/* Whether this node has an NVIDIA device, or TUTTI_CUDA says so. */
bool gpu_node_has_device(void);

/* Loads the module from the folder of the library that calls this. Fails if the node has no device or no
 * driver, or the build has no module. Safe to repeat, but not while another thread is in a collective. */
bool gpu_module_load(struct error *error);
