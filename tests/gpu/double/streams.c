#include "base/clock.h"
#include "tests/gpu/double/internal.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static const double latency_seconds = 10e-6, bytes_per_second = 8e9;

struct copy {
    struct copy *next;
    CUstream stream;
    size_t serial;
    double due_seconds;
    bool is_upload;
    CUDA_MEMCPY2D rows;
};

struct CUstream_st {
    CUcontext context;
    unsigned long long context_id;
    bool blocking;
    double busy_until_seconds;
};

struct CUevent_st {
    unsigned long long context_id;
    CUstream stream;
    size_t serial;
};

static struct CUstream_st default_streams[DEVICE_COUNT];
static struct copy *pending, **pending_end = &pending;
static size_t pending_count, last_serial;

static CUstream default_stream(CUcontext context)
{
    CUstream stream = &default_streams[context - contexts];
    stream->context = context;
    return stream;
}

static CUstream checked(CUstream stream)
{
    if (!stream)
        return default_stream(current_context());
    require(stream->context_id == current_context()->id,
            "a stream was used outside its context, or after it");
    return stream;
}

static size_t reach(const CUDA_MEMCPY2D *rows, size_t pitch)
{
    return (rows->Height - 1) * pitch + rows->WidthInBytes;
}

static void perform(const struct copy *copy)
{
    const CUDA_MEMCPY2D *rows = &copy->rows;
    enum place place;
    char *to = memory_resolve(rows->dstDevice, reach(rows, rows->dstPitch), &place);
    const char *from = memory_resolve(rows->srcDevice, reach(rows, rows->srcPitch), &place);
    for (size_t row = 0; row < rows->Height; row++)
        memcpy(to + row * rows->dstPitch, from + row * rows->srcPitch, rows->WidthInBytes);
    if (copy->is_upload && record.first_upload_end_seconds == 0)
        record.first_upload_end_seconds = clock_seconds();
}

/* Performs, in order, the due copies that the stream's work up to `serial` waits for. True if that is all. */
static bool advance(CUstream stream, size_t serial)
{
    CUstream leader = stream->blocking ? default_stream(stream->context) : stream;
    for (struct copy **link = &pending; *link && (*link)->serial <= serial;) {
        struct copy *copy = *link;
        if (copy->stream != stream && copy->stream != leader) {
            link = &copy->next;
            continue;
        }
        if (copy->due_seconds > clock_seconds())
            return false;
        perform(copy);
        *link = copy->next;
        if (!*link)
            pending_end = link;
        pending_count--;
        free(copy);
    }
    return true;
}

static void finish(CUstream stream)
{
    while (!advance(stream, last_serial))
        sched_yield();
}

void streams_finish(CUcontext context)
{
    finish(default_stream(context));
    for (const struct copy *copy = pending; copy; copy = copy->next)
        require(copy->stream->context != context, "a context ended under a copy");
}

bool streams_use(CUdeviceptr start, size_t bytes)
{
    for (const struct copy *copy = pending; copy; copy = copy->next)
        if (copy->rows.dstDevice - start < bytes || copy->rows.srcDevice - start < bytes)
            return true;
    return false;
}

static void count(struct copy *copy, enum place to, enum place from)
{
    copy->is_upload = to == PLACE_DEVICE && from != PLACE_DEVICE;
    record.uploads += copy->is_upload;
    record.pageable_copies += to == PLACE_PAGEABLE || from == PLACE_PAGEABLE;
    if (from == PLACE_DEVICE && to != PLACE_DEVICE) {
        record.downloads++;
        record.last_download_start_seconds = clock_seconds();
    }
    if (pending_count > record.peak_copies_in_flight)
        record.peak_copies_in_flight = pending_count;
}

static CUresult start(CUDA_MEMCPY2D rows, CUstream stream)
{
    enum place to, from;
    if (rows.dstPitch < rows.WidthInBytes || rows.srcPitch < rows.WidthInBytes ||
        !memory_resolve(rows.dstDevice, reach(&rows, rows.dstPitch), &to) ||
        !memory_resolve(rows.srcDevice, reach(&rows, rows.srcPitch), &from))
        return CUDA_ERROR_INVALID_VALUE;
    struct copy *copy = malloc(sizeof *copy);
    require(copy != NULL, "out of memory");
    *copy = (struct copy){.stream = checked(stream), .serial = ++last_serial, .rows = rows};
    double *busy_until = &copy->stream->busy_until_seconds, earliest = clock_seconds() + latency_seconds;
    copy->due_seconds = *busy_until = (*busy_until > earliest ? *busy_until : earliest) +
                                      (double)(rows.Height * rows.WidthInBytes) / bytes_per_second;
    *pending_end = copy;
    pending_end = &copy->next;
    pending_count++;
    if (stream)
        count(copy, to, from);
    return CUDA_SUCCESS;
}

static CUresult start_between(CUdeviceptr to, CUcontext target, CUdeviceptr from, CUcontext source,
                              size_t bytes, CUstream stream)
{
    CUDA_MEMCPY2D rows = {.dstDevice = to, .srcDevice = from, .Height = 1};
    rows.WidthInBytes = rows.dstPitch = rows.srcPitch = bytes;
    return memory_is_reachable(to, bytes, target) && memory_is_reachable(from, bytes, source)
               ? start(rows, stream)
               : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream)
{
    BEGIN(true);
    return start_between(to, current_context(), from, current_context(), bytes, stream);
}

CUresult cuMemcpyPeerAsync(CUdeviceptr to, CUcontext target, CUdeviceptr from, CUcontext source, size_t bytes,
                           CUstream stream)
{
    BEGIN(true);
    return start_between(to, target, from, source, bytes, stream);
}

CUresult cuMemcpy2DAsync(const CUDA_MEMCPY2D *rows, CUstream stream)
{
    BEGIN(true);
    require(rows->srcMemoryType == CU_MEMORYTYPE_UNIFIED && rows->dstMemoryType == CU_MEMORYTYPE_UNIFIED,
            "the double has unified addresses only");
    return memory_is_reachable(rows->dstDevice, 1, current_context()) &&
                   memory_is_reachable(rows->srcDevice, 1, current_context())
               ? start(*rows, stream)
               : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags)
{
    BEGIN(true);
    *stream = malloc(sizeof **stream);
    require(*stream != NULL, "out of memory");
    **stream = (struct CUstream_st){current_context(), current_context()->id, flags == CU_STREAM_DEFAULT, 0};
    return CUDA_SUCCESS;
}

static CUresult drain(CUstream stream)
{
    BEGIN(true);
    finish(checked(stream));
    return CUDA_SUCCESS;
}

/* A wait that fails reports an earlier error: it leaves nothing running. */
CUresult cuStreamSynchronize(CUstream stream)
{
    const CUresult result = drain(stream);
    BEGIN(true);
    return capture_forbids_call() ? CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED : result;
}

CUresult cuEventCreate(CUevent *event, unsigned flags)
{
    (void)flags;
    BEGIN(true);
    *event = malloc(sizeof **event);
    require(*event != NULL, "out of memory");
    **event = (struct CUevent_st){.context_id = current_context()->id};
    return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent event, CUstream stream)
{
    BEGIN(true);
    if (event->context_id != current_context()->id)
        return CUDA_ERROR_INVALID_HANDLE;
    event->stream = checked(stream);
    event->serial = last_serial;
    return CUDA_SUCCESS;
}

CUresult cuEventQuery(CUevent event)
{
    BEGIN(true);
    if (capture_forbids_call())
        return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
    if (!event->stream || advance(checked(event->stream), event->serial))
        return CUDA_SUCCESS;
    sched_yield();
    return CUDA_ERROR_NOT_READY;
}
