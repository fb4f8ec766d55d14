#include "gpu/queue.h"

#include "gpu/cuda/driver.h"

#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* Well below any device's CU_DEVICE_ATTRIBUTE_MAX_PITCH. */
enum { PITCH_LIMIT_BYTES = 1 << 30 };

struct gpu_queue {
    struct gpu_queue *next;
    CUcontext context;
    unsigned long long context_id; /* a context that is reset keeps its handle, but loses its streams */
    CUstream stream;
    CUevent marks[GPU_DEPTH_CAPACITY];
    CUresult failure;
};

/* Queues are never destroyed: nothing tells whether their context still exists. */
static struct gpu_queue *idle_queues;
static pthread_mutex_t idle_lock = PTHREAD_MUTEX_INITIALIZER;

/* Zero for memory that the driver does not know, and before the application has started the driver. */
static unsigned memory_type(const void *address, unsigned *managed)
{
    unsigned type = 0;
    CUpointer_attribute asked[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED};
    cuda.cuPointerGetAttributes(2, asked, (void *[]){&type, managed}, (uintptr_t)address);
    return type;
}

bool gpu_is_device(const void *address)
{
    unsigned managed = 0;
    return address && cuda_bind() && (memory_type(address, &managed) == CU_MEMORYTYPE_DEVICE || managed);
}

size_t gpu_device_extent(const void *address)
{
    if (!gpu_is_device(address))
        return 0;
    CUdeviceptr start = 0;
    size_t bytes = 0;
    CUpointer_attribute asked[] = {CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE};
    cuda.cuPointerGetAttributes(2, asked, (void *[]){&start, &bytes}, (uintptr_t)address);
    return start + bytes > (uintptr_t)address ? start + bytes - (uintptr_t)address : PTRDIFF_MAX;
}

/* The device's primary context, if the application holds it: retaining an inactive one would create it. */
static CUcontext active_primary_context(int ordinal)
{
    CUdevice device;
    CUcontext context = NULL;
    unsigned flags;
    int active = 0;
    if (cuda.cuDeviceGet(&device, ordinal) == CUDA_SUCCESS &&
        cuda.cuDevicePrimaryCtxGetState(device, &flags, &active) == CUDA_SUCCESS && active &&
        cuda.cuDevicePrimaryCtxRetain(&context, device) == CUDA_SUCCESS)
        cuda.cuDevicePrimaryCtxRelease(device);
    return context;
}

static CUcontext context_of(const void *address)
{
    CUcontext context = NULL;
    int ordinal = 0;
    CUpointer_attribute asked[] = {CU_POINTER_ATTRIBUTE_CONTEXT, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
    cuda.cuPointerGetAttributes(2, asked, (void *[]){&context, &ordinal}, (uintptr_t)address);
    /* Memory from a pool or from the virtual memory functions belongs to a device, and to no context. */
    if (!context)
        context = active_primary_context(ordinal);
    if (!context)
        cuda.cuCtxGetCurrent(&context);
    return context;
}

static void note(struct gpu_queue *queue, CUresult result)
{
    if (queue->failure == CUDA_SUCCESS)
        queue->failure = result;
}

/* The application's current context is back in place before anything returns to it. */
static bool enter(struct gpu_queue *queue)
{
    CUresult result = cuda.cuCtxPushCurrent(queue->context);
    note(queue, result);
    return result == CUDA_SUCCESS;
}

static CUresult leave(CUresult result)
{
    CUcontext context;
    cuda.cuCtxPopCurrent(&context);
    return result;
}

static struct gpu_queue *take_idle(unsigned long long context_id)
{
    pthread_mutex_lock(&idle_lock);
    struct gpu_queue **link = &idle_queues;
    while (*link && (*link)->context_id != context_id)
        link = &(*link)->next;
    struct gpu_queue *queue = *link;
    if (queue)
        *link = queue->next;
    pthread_mutex_unlock(&idle_lock);
    return queue;
}

/* The stream is a blocking one, which orders it after the default stream: cudaMemset, and even cudaMemcpy
 * from pageable memory, may return before the device has the data. */
static struct gpu_queue *create(CUcontext context, unsigned long long context_id, struct error *error)
{
    struct gpu_queue *queue = calloc(1, sizeof *queue);
    if (!queue) {
        error_format(error, "out of memory");
        return NULL;
    }
    queue->context = context;
    queue->context_id = context_id;
    if (enter(queue))
        note(queue, leave(cuda.cuStreamCreate(&queue->stream, CU_STREAM_DEFAULT)));
    if (cuda_check(queue->failure, "create a stream", error))
        return queue;
    free(queue);
    return NULL;
}

bool gpu_queue_acquire(const void *address, struct gpu_queue **queue, struct error *error)
{
    *queue = NULL;
    if (!gpu_is_device(address))
        return true;
    CUcontext context = context_of(address);
    unsigned long long context_id;
    if (!cuda_is_recent(error) ||
        !cuda_check(cuda.cuCtxGetId(context, &context_id), "find the buffer's context", error))
        return false;
    *queue = take_idle(context_id);
    if (!*queue)
        *queue = create(context, context_id, error);
    return *queue != NULL;
}

bool gpu_queue_finish(struct gpu_queue *queue, struct error *error)
{
    if (!queue)
        return true;
    if (enter(queue))
        note(queue, leave(cuda.cuStreamSynchronize(queue->stream)));
    return cuda_check(queue->failure, "copy a device buffer", error);
}

bool gpu_queue_release(struct gpu_queue *queue, struct error *error)
{
    if (!queue)
        return true;
    bool succeeded = gpu_queue_finish(queue, error);
    queue->failure = CUDA_SUCCESS;
    pthread_mutex_lock(&idle_lock);
    queue->next = idle_queues;
    idle_queues = queue;
    pthread_mutex_unlock(&idle_lock);
    return succeeded;
}

void gpu_queue_follow(struct gpu_queue *queue, const void *address)
{
    CUcontext context = queue && gpu_is_device(address) ? context_of(address) : NULL;
    if (!context || context == queue->context)
        return;
    CUresult result = cuda.cuCtxPushCurrent(context);
    note(queue, result == CUDA_SUCCESS ? leave(cuda.cuStreamSynchronize(NULL)) : result);
}

void gpu_queue_copy(struct gpu_queue *queue, void *to, const void *from, size_t bytes)
{
    if (bytes == 0)
        return;
    if (!queue)
        memcpy(to, from, bytes);
    else if (!gpu_queue_failed(queue) && enter(queue))
        note(queue, leave(cuda.cuMemcpyAsync((uintptr_t)to, (uintptr_t)from, bytes, queue->stream)));
}

void gpu_queue_copy_rows(struct gpu_queue *queue, void *to, size_t to_pitch, const void *from,
                         size_t from_pitch, size_t row_bytes, size_t rows)
{
    if (!queue || rows == 1 || to_pitch > PITCH_LIMIT_BYTES || from_pitch > PITCH_LIMIT_BYTES) {
        for (size_t row = 0; row < rows; row++)
            gpu_queue_copy(queue, (char *)to + row * to_pitch, (const char *)from + row * from_pitch,
                           row_bytes);
        return;
    }
    CUDA_MEMCPY2D copy = {.srcMemoryType = CU_MEMORYTYPE_UNIFIED,
                          .srcDevice = (uintptr_t)from,
                          .srcPitch = from_pitch,
                          .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
                          .dstDevice = (uintptr_t)to,
                          .dstPitch = to_pitch,
                          .WidthInBytes = row_bytes,
                          .Height = rows};
    if (!gpu_queue_failed(queue) && enter(queue))
        note(queue, leave(cuda.cuMemcpy2DAsync(&copy, queue->stream)));
}

void gpu_queue_mark(struct gpu_queue *queue, size_t mark)
{
    if (!queue || gpu_queue_failed(queue) || !enter(queue))
        return;
    CUevent *event = &queue->marks[mark];
    CUresult result = *event ? CUDA_SUCCESS : cuda.cuEventCreate(event, CU_EVENT_DISABLE_TIMING);
    note(queue, leave(result == CUDA_SUCCESS ? cuda.cuEventRecord(*event, queue->stream) : result));
}

bool gpu_queue_reached(struct gpu_queue *queue, size_t mark)
{
    if (!queue || gpu_queue_failed(queue) || !enter(queue))
        return true;
    CUresult result = leave(cuda.cuEventQuery(queue->marks[mark]));
    if (result == CUDA_ERROR_NOT_READY)
        return false;
    note(queue, result);
    return true;
}

bool gpu_queue_failed(const struct gpu_queue *queue)
{
    return queue && queue->failure != CUDA_SUCCESS;
}

/* The driver is asked each time, because memory stops being pinned when the context that pinned it ends. */
static bool is_pinned(const void *memory)
{
    unsigned managed;
    return memory_type(memory, &managed) == CU_MEMORYTYPE_HOST;
}

bool gpu_queue_pin(struct gpu_queue *queue, void *memory, size_t bytes)
{
    return queue &&
           (is_pinned(memory) ||
            (enter(queue) &&
             leave(cuda.cuMemHostRegister(memory, bytes, CU_MEMHOSTREGISTER_PORTABLE)) == CUDA_SUCCESS));
}

bool gpu_queue_unpin(struct gpu_queue *queue, void *memory)
{
    return queue &&
           (!is_pinned(memory) || (enter(queue) && leave(cuda.cuMemHostUnregister(memory)) == CUDA_SUCCESS));
}
