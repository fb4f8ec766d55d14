/* Queues of asynchronous copies. Only gpu/cuda/ knows the driver; gpu/absent.c stands in
 * for it in a build without the toolkit, where all memory is the host's. */
#pragma once

#include "base/error.h"
#include "gpu/pointer.h"

enum { GPU_DEPTH_CAPACITY = 16 };

/* A stream in one context, for one thread at a time. Its copies run in order, after the work already in that
 * context's legacy default stream. The first error sticks, and is reported by gpu_queue_finish.
 *
 * NULL is the queue for host memory, which copies at once. */
struct gpu_queue;

/* The queue for the memory at `address`, in that memory's own context. */
bool gpu_queue_acquire(const void *address, struct gpu_queue **queue, struct error *error);

/* Waits for all copies. */
bool gpu_queue_finish(struct gpu_queue *queue, struct error *error);

/* Finishes the queue and gives it back. */
bool gpu_queue_release(struct gpu_queue *queue, struct error *error);

/* False for another context's memory, which only gpu_queue_copy_foreign may be given. That copies at once,
 * after the work in the legacy default stream of each end. */
bool gpu_queue_reaches(const struct gpu_queue *queue, const void *address);
void gpu_queue_copy_foreign(struct gpu_queue *queue, void *to, const void *from, size_t bytes);

void gpu_queue_copy(struct gpu_queue *queue, void *to, const void *from, size_t bytes);

/* Pitches are at least `row_bytes`. */
void gpu_queue_copy_rows(struct gpu_queue *queue, void *to, size_t to_pitch, const void *from,
                         size_t from_pitch, size_t row_bytes, size_t rows);

/* A mark is reached when the copies before it have ended, or failed. Marks below GPU_DEPTH_CAPACITY. */
void gpu_queue_mark(struct gpu_queue *queue, size_t mark);
bool gpu_queue_reached(struct gpu_queue *queue, size_t mark);
bool gpu_queue_failed(const struct gpu_queue *queue);

/* Pins whole pages for all contexts, unless they already are. Copies from and to memory that is not pinned
 * are slower, but as correct. Both are false for the host's queue. */
bool gpu_queue_pin(struct gpu_queue *queue, void *memory, size_t bytes);
bool gpu_queue_unpin(struct gpu_queue *queue, void *memory);

/* One copy between any two kinds of memory, which has finished on return. */
static inline bool gpu_copy(void *to, const void *from, size_t bytes, struct error *error)
{
    struct gpu_queue *queue;
    if (!gpu_queue_acquire(gpu_is_device(to) ? to : from, &queue, error))
        return false;
    (gpu_queue_reaches(queue, from) ? gpu_queue_copy : gpu_queue_copy_foreign)(queue, to, from, bytes);
    return gpu_queue_release(queue, error);
}
