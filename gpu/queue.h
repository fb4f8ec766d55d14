/* Queues of asynchronous copies. gpu/cuda/ implements them on the CUDA driver. A build without the toolkit
 * uses gpu/absent.c, for which all memory is host memory. */
#pragma once

#include "base/error.h"
#include "gpu/pointer.h"

enum { GPU_DEPTH_CAPACITY = 16 };

/* A CUDA stream in one context, for one thread at a time. Its copies run in order, after the work already in
 * that context's legacy default stream. Errors are sticky, and gpu_queue_finish reports the first.
 *
 * NULL is the queue for host memory, which copies synchronously. */
struct gpu_queue;

/* Acquires a queue in the context that owns the memory at `address`. */
bool gpu_queue_acquire(const void *address, struct gpu_queue **queue, struct error *error);

/* Waits for all copies. */
bool gpu_queue_finish(struct gpu_queue *queue, struct error *error);

/* Waits for all copies and releases the queue. */
bool gpu_queue_release(struct gpu_queue *queue, struct error *error);

/* gpu_queue_reaches is false for memory of another context. Only gpu_queue_copy_foreign accepts such memory;
 * it copies synchronously, after the work in both contexts' legacy default streams. */
bool gpu_queue_reaches(const struct gpu_queue *queue, const void *address);
void gpu_queue_copy_foreign(struct gpu_queue *queue, void *to, const void *from, size_t bytes);

/* Starts a copy. */
void gpu_queue_copy(struct gpu_queue *queue, void *to, const void *from, size_t bytes);

/* Starts a strided copy. Both pitches are at least `row_bytes`. */
void gpu_queue_copy_rows(struct gpu_queue *queue, void *to, size_t to_pitch, const void *from,
                         size_t from_pitch, size_t row_bytes, size_t rows);

/* Marks work like CUDA events: one is reached when the copies queued before it have finished or failed.
 * `mark` is below GPU_DEPTH_CAPACITY. */
void gpu_queue_mark(struct gpu_queue *queue, size_t mark);
bool gpu_queue_reached(struct gpu_queue *queue, size_t mark);
bool gpu_queue_failed(const struct gpu_queue *queue);

/* Pin whole pages for all contexts, unless they are pinned already, and unpin them. Copies of unpinned memory
 * are slower but still correct. Both return false for the host queue. */
bool gpu_queue_pin(struct gpu_queue *queue, void *memory, size_t bytes);
bool gpu_queue_unpin(struct gpu_queue *queue, void *memory);

/* Copies synchronously between any two kinds of memory. */
static inline bool gpu_copy(void *to, const void *from, size_t bytes, struct error *error)
{
    struct gpu_queue *queue;
    if (!gpu_queue_acquire(gpu_is_device(to) ? to : from, &queue, error))
        return false;
    (gpu_queue_reaches(queue, from) ? gpu_queue_copy : gpu_queue_copy_foreign)(queue, to, from, bytes);
    return gpu_queue_release(queue, error);
}
