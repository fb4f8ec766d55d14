/* The module's queues, and its table of functions. */
#include "algos/device/pipeline.h"
#include "gpu/cuda/pointer.h"

#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>

/* Well below any device's CU_DEVICE_ATTRIBUTE_MAX_PITCH. */
enum { PITCH_LIMIT_BYTES = 1 << 30 };

struct gpu_queue {
    struct gpu_queue *next;
    CUcontext context;
    unsigned long long context_id; /* a context that is reset keeps its handle, but loses its streams */
    CUstream stream;
    CUevent marks[GPU_DEPTH_CAPACITY];
    CUresult failure;
    bool has_copies;                  /* since it was last finished */
    CUstreamCaptureMode capture_mode; /* the thread's own, while the queue has replaced it */
};

/* Queues are never destroyed: nothing tells whether their context still exists. */
static struct gpu_queue *idle_queues;
static pthread_mutex_t idle_lock = PTHREAD_MUTEX_INITIALIZER;

static bool failed(const struct gpu_queue *queue)
{
    return queue->failure != CUDA_SUCCESS;
}

static void note(struct gpu_queue *queue, CUresult result)
{
    if (queue->failure == CUDA_SUCCESS)
        queue->failure = result;
}

/* While the application captures a graph in any thread, CUDA by default refuses waits in all of them, and the
 * attempt spoils the capture. The relaxed mode allows them. */
static bool enter_context(struct gpu_queue *queue, CUcontext context)
{
    const CUresult result = cuda.cuCtxPushCurrent(context);
    note(queue, result);
    queue->capture_mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    if (result == CUDA_SUCCESS)
        cuda.cuThreadExchangeStreamCaptureMode(&queue->capture_mode);
    return result == CUDA_SUCCESS;
}

static bool enter(struct gpu_queue *queue)
{
    return enter_context(queue, queue->context);
}

/* The application's context and capture mode are back in place before anything returns to it. */
static CUresult leave(struct gpu_queue *queue, CUresult result)
{
    CUcontext context;
    cuda.cuThreadExchangeStreamCaptureMode(&queue->capture_mode);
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
        note(queue, leave(queue, cuda.cuStreamCreate(&queue->stream, CU_STREAM_DEFAULT)));
    if (cuda_check(queue->failure, "create a stream", error))
        return queue;
    free(queue);
    return NULL;
}

static bool acquire(const void *address, struct gpu_queue **queue, struct error *error)
{
    CUcontext context = cuda_context_of(address);
    unsigned long long context_id;
    if (!cuda_is_recent(error) ||
        !cuda_check(cuda.cuCtxGetId(context, &context_id), "find the buffer's context", error))
        return false;
    *queue = take_idle(context_id);
    if (!*queue)
        *queue = create(context, context_id, error);
    return *queue != NULL;
}

static bool finish(struct gpu_queue *queue, struct error *error)
{
    if (enter(queue))
        note(queue, leave(queue, cuda.cuStreamSynchronize(queue->stream)));
    queue->has_copies = false;
    return cuda_check(queue->failure, "copy a device buffer", error);
}

/* An idle request may hold a queue for longer than its context lasts. */
static bool release(struct gpu_queue *queue, struct error *error)
{
    bool succeeded = (!queue->has_copies && !failed(queue)) || finish(queue, error);
    queue->failure = CUDA_SUCCESS;
    pthread_mutex_lock(&idle_lock);
    queue->next = idle_queues;
    idle_queues = queue;
    pthread_mutex_unlock(&idle_lock);
    return succeeded;
}

static void copy(struct gpu_queue *queue, void *to, const void *from, size_t bytes)
{
    queue->has_copies = true;
    if (!failed(queue) && enter(queue))
        note(queue, leave(queue, cuda.cuMemcpyAsync((uintptr_t)to, (uintptr_t)from, bytes, queue->stream)));
}

static bool reaches(const struct gpu_queue *queue, const void *address)
{
    return cuda_context_of(address) == queue->context;
}

/* Memory from a pool is out of another GPU's reach, except for a peer copy. */
static void copy_foreign(struct gpu_queue *queue, void *to, const void *from, size_t bytes)
{
    CUcontext source = cuda_memory_at(from) != GPU_MEMORY_HOST ? cuda_context_of(from) : NULL;
    CUcontext target = cuda_memory_at(to) != GPU_MEMORY_HOST ? cuda_context_of(to) : NULL;
    if (source && enter_context(queue, source))
        note(queue, leave(queue, cuda.cuStreamSynchronize(NULL)));
    if (failed(queue) || !enter_context(queue, target ? target : source))
        return;
    note(queue, source && target
                    ? cuda.cuMemcpyPeerAsync((uintptr_t)to, target, (uintptr_t)from, source, bytes, NULL)
                    : cuda.cuMemcpyAsync((uintptr_t)to, (uintptr_t)from, bytes, NULL));
    note(queue, leave(queue, cuda.cuStreamSynchronize(NULL)));
}

static void copy_rows(struct gpu_queue *queue, void *to, size_t to_pitch, const void *from, size_t from_pitch,
                      size_t row_bytes, size_t rows)
{
    if (rows == 1 || to_pitch > PITCH_LIMIT_BYTES || from_pitch > PITCH_LIMIT_BYTES) {
        for (size_t row = 0; row < rows; row++)
            copy(queue, (char *)to + row * to_pitch, (const char *)from + row * from_pitch, row_bytes);
        return;
    }
    queue->has_copies = true;
    CUDA_MEMCPY2D strided = {.srcMemoryType = CU_MEMORYTYPE_UNIFIED,
                             .srcDevice = (uintptr_t)from,
                             .srcPitch = from_pitch,
                             .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
                             .dstDevice = (uintptr_t)to,
                             .dstPitch = to_pitch,
                             .WidthInBytes = row_bytes,
                             .Height = rows};
    if (!failed(queue) && enter(queue))
        note(queue, leave(queue, cuda.cuMemcpy2DAsync(&strided, queue->stream)));
}

static void set_mark(struct gpu_queue *queue, size_t mark)
{
    if (failed(queue) || !enter(queue))
        return;
    CUevent *event = &queue->marks[mark];
    CUresult result = *event ? CUDA_SUCCESS : cuda.cuEventCreate(event, CU_EVENT_DISABLE_TIMING);
    note(queue, leave(queue, result == CUDA_SUCCESS ? cuda.cuEventRecord(*event, queue->stream) : result));
}

static bool reached(struct gpu_queue *queue, size_t mark)
{
    if (failed(queue) || !enter(queue))
        return true;
    CUresult result = leave(queue, cuda.cuEventQuery(queue->marks[mark]));
    if (result == CUDA_ERROR_NOT_READY)
        return false;
    note(queue, result);
    return true;
}

static bool pin(struct gpu_queue *queue, void *memory, size_t bytes)
{
    return (cuda_is_pinned(memory) ||
            (enter(queue) && leave(queue, cuda.cuMemHostRegister(
                                              memory, bytes, CU_MEMHOSTREGISTER_PORTABLE)) == CUDA_SUCCESS));
}

static bool unpin(struct gpu_queue *queue, void *memory)
{
    return (!cuda_is_pinned(memory) ||
            (enter(queue) && leave(queue, cuda.cuMemHostUnregister(memory)) == CUDA_SUCCESS));
}

static void await_default_stream(struct gpu_queue *queue)
{
    if (enter(queue))
        note(queue, leave(queue, cuda.cuStreamSynchronize(NULL)));
}

__attribute__((visibility("default"))) const struct gpu_module tutti_gpu_module = {
    TUTTI_VERSION, cuda_bind,    cuda_memory_at, cuda_extent, acquire, finish, release, await_default_stream,
    reaches,       copy_foreign, copy_rows,      set_mark,    reached, failed, pin,     unpin};
