/* Stands in for gpu/cuda/ in a build without the CUDA toolkit: there is only host memory, and its queue. */
#include "gpu/device.h"
#include "gpu/queue.h"

#include <string.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"

const bool gpu_cuda_is_built = false;

bool gpu_device_count(int *count, struct error *error)
{
    return error_set(error, "Tutti was built without the CUDA toolkit");
}

bool gpu_device_open(int ordinal, struct error *error)
{
    return gpu_device_count(&ordinal, error);
}

void gpu_device_close(int ordinal)
{
}

void *gpu_device_allocate(size_t bytes)
{
    return NULL;
}

void gpu_device_free(void *buffer)
{
}

bool gpu_driver_claims(const void *address)
{
    return false;
}

size_t gpu_device_extent(const void *address)
{
    return 0;
}

bool gpu_queue_acquire(const void *address, struct gpu_queue **queue, struct error *error)
{
    *queue = NULL;
    return true;
}

bool gpu_queue_finish(struct gpu_queue *queue, struct error *error)
{
    return true;
}

bool gpu_queue_release(struct gpu_queue *queue, struct error *error)
{
    return true;
}

bool gpu_queue_reaches(const struct gpu_queue *queue, const void *address)
{
    return true;
}

void gpu_queue_copy_foreign(struct gpu_queue *queue, void *to, const void *from, size_t bytes)
{
    gpu_queue_copy(queue, to, from, bytes);
}

void gpu_queue_copy(struct gpu_queue *queue, void *to, const void *from, size_t bytes)
{
    if (bytes > 0)
        memcpy(to, from, bytes);
}

void gpu_queue_copy_rows(struct gpu_queue *queue, void *to, size_t to_pitch, const void *from,
                         size_t from_pitch, size_t row_bytes, size_t rows)
{
    for (size_t row = 0; row < rows; row++)
        memcpy((char *)to + row * to_pitch, (const char *)from + row * from_pitch, row_bytes);
}

void gpu_queue_mark(struct gpu_queue *queue, size_t mark)
{
}

bool gpu_queue_reached(struct gpu_queue *queue, size_t mark)
{
    return true;
}

bool gpu_queue_failed(const struct gpu_queue *queue)
{
    return false;
}

bool gpu_queue_pin(struct gpu_queue *queue, void *memory, size_t bytes)
{
    return false;
}

bool gpu_queue_unpin(struct gpu_queue *queue, void *memory)
{
    return false;
}
