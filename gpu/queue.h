/* Queues of asynchronous copies. gpu/cuda/ implements them on the CUDA driver. */
#pragma once

#include "algos/device/pipeline.h"
#include "gpu/pointer.h"

#include <string.h>

/* A CUDA stream in one context, for one thread at a time. Its copies run in order, after the work already in
 * that context's legacy default stream. Errors are sticky, and gpu_queue_finish reports the first.
 *
 * NULL is the queue for host memory, which copies synchronously. */
struct gpu_queue;

/* Acquires a queue in the context that owns the memory at `address`. */
static inline bool gpu_queue_acquire(const void *address, struct gpu_queue **queue, struct error *error)
{
    *queue = NULL;
    return !gpu_is_device(address) || gpu_module->acquire(address, queue, error);
}

/* Waits for all copies. */
static inline bool gpu_queue_finish(struct gpu_queue *queue, struct error *error)
{
    return !queue || gpu_module->finish(queue, error);
}

/* Waits for all copies and releases the queue. */
static inline bool gpu_queue_release(struct gpu_queue *queue, struct error *error)
{
    return !queue || gpu_module->release(queue, error);
}

/* Starts a strided copy. Both pitches are at least `row_bytes`. */
static inline void gpu_queue_copy_rows(struct gpu_queue *queue, void *to, size_t to_pitch, const void *from,
                                       size_t from_pitch, size_t row_bytes, size_t rows)
{
    if (queue && row_bytes)
        gpu_module->copy_rows(queue, to, to_pitch, from, from_pitch, row_bytes, rows);
    for (size_t row = 0; !queue && row_bytes && row < rows; row++)
        memcpy((char *)to + row * to_pitch, (const char *)from + row * from_pitch, row_bytes);
}

static inline void gpu_queue_copy(struct gpu_queue *queue, void *to, const void *from, size_t bytes)
{
    gpu_queue_copy_rows(queue, to, bytes, from, bytes, bytes, 1);
}

/* gpu_queue_reaches is false for memory of another context. Only gpu_queue_copy_foreign accepts such memory;
 * it copies synchronously, after the work in both contexts' legacy default streams. */
static inline bool gpu_queue_reaches(const struct gpu_queue *queue, const void *address)
{
    return !queue || !gpu_is_device(address) || gpu_module->reaches(queue, address);
}

static inline void gpu_queue_copy_foreign(struct gpu_queue *queue, void *to, const void *from, size_t bytes)
{
    gpu_module->copy_foreign(queue, to, from, bytes);
}

/* Marks work like CUDA events: one is reached when the copies queued before it have finished or failed.
 * `mark` is below GPU_DEPTH_CAPACITY. */
static inline void gpu_queue_mark(struct gpu_queue *queue, size_t mark)
{
    if (queue)
        gpu_module->mark(queue, mark);
}

static inline bool gpu_queue_reached(struct gpu_queue *queue, size_t mark)
{
    return !queue || gpu_module->reached(queue, mark);
}

static inline bool gpu_queue_failed(const struct gpu_queue *queue)
{
    return queue && gpu_module->failed(queue);
}

/* Pin whole pages for all contexts, unless they are pinned already, and unpin them. Copies of unpinned memory
 * are slower but still correct. Both return false for the host queue. */
static inline bool gpu_queue_pin(struct gpu_queue *queue, void *memory, size_t bytes)
{
    return queue && gpu_module->pin(queue, memory, bytes);
}

static inline bool gpu_queue_unpin(struct gpu_queue *queue, void *memory)
{
    return queue && gpu_module->unpin(queue, memory);
}

/* Waits for the work in the legacy default stream of the context that owns the memory at `address`. */
static inline bool gpu_await_default_stream(const void *address, struct error *error)
{
    struct gpu_queue *queue;
    if (!gpu_queue_acquire(address, &queue, error))
        return false;
    if (queue)
        gpu_module->await_default_stream(queue);
    return gpu_queue_release(queue, error);
}

/* Copies synchronously between any two kinds of memory. */
static inline bool gpu_copy(void *to, const void *from, size_t bytes, struct error *error)
{
    struct gpu_queue *queue;
    if (!gpu_queue_acquire(gpu_is_device(to) ? to : from, &queue, error))
        return false;
    (gpu_queue_reaches(queue, from) ? gpu_queue_copy : gpu_queue_copy_foreign)(queue, to, from, bytes);
    return gpu_queue_release(queue, error);
}
