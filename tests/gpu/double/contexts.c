#include "tests/gpu/double/internal.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { STACK_CAPACITY = 8 };

struct CUctx_st contexts[DEVICE_COUNT];
struct double_record record;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic bool started;
static _Thread_local CUcontext stack[STACK_CAPACITY];
static _Thread_local int stack_height;
static struct {
    const char *function;
    int skipped, failed;
} fault;

void refuse(const char *misuse)
{
    fprintf(stderr, "CUDA double: %s\n", misuse);
    abort();
}

CUcontext current_context(void)
{
    return stack_height ? stack[stack_height - 1] : NULL;
}

CUresult begin_call(const char *function, bool needs_context)
{
    pthread_mutex_lock(&lock);
    if (!started)
        return CUDA_ERROR_NOT_INITIALIZED;
    if (needs_context && !(current_context() && current_context()->id))
        return CUDA_ERROR_INVALID_CONTEXT;
    if (fault.failed == 0 || strncmp(function, fault.function, strlen(fault.function)) != 0 ||
        fault.skipped-- > 0)
        return CUDA_SUCCESS;
    fault.failed--;
    return CUDA_ERROR_OUT_OF_MEMORY;
}

void end_call(const CUresult *refusal)
{
    (void)refusal;
    pthread_mutex_unlock(&lock);
}

void double_fail(const char *function, int skipped, int failed)
{
    fault.function = function;
    fault.skipped = skipped;
    fault.failed = failed;
}

struct double_record double_take_record(void)
{
    struct double_record taken = record;
    record = (struct double_record){.contexts_created = taken.contexts_created,
                                    .pinned_bytes = taken.pinned_bytes,
                                    .peak_pinned_bytes = taken.peak_pinned_bytes};
    return taken;
}

CUresult cuInit(unsigned flags)
{
    started = flags == 0;
    return started ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuDriverGetVersion(int *version)
{
    *version = CUDA_VERSION;
    return CUDA_SUCCESS;
}

CUresult cuGetErrorString(CUresult result, const char **text)
{
    *text = result == CUDA_ERROR_OUT_OF_MEMORY ? "out of memory" : "invalid argument";
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *count)
{
    BEGIN(false);
    *count = DEVICE_COUNT;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal)
{
    BEGIN(false);
    *device = ordinal;
    return ordinal >= 0 && ordinal < DEVICE_COUNT ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDeviceGetName(char *name, int capacity, CUdevice device)
{
    BEGIN(false);
    snprintf(name, (size_t)capacity, "Test Double %d", device);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetPCIBusId(char *address, int capacity, CUdevice device)
{
    BEGIN(false);
    snprintf(address, (size_t)capacity, "0000:%02X:00.0", 0x3b + device);
    return CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem(size_t *bytes, CUdevice device)
{
    BEGIN(false);
    *bytes = (size_t)(device + 1) << 30;
    return CUDA_SUCCESS;
}

CUresult cuDeviceCanAccessPeer(int *reachable, CUdevice device, CUdevice peer)
{
    BEGIN(false);
    *reachable = device != peer;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned *flags, int *active)
{
    BEGIN(false);
    *flags = 0;
    *active = contexts[device].id != 0;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device)
{
    BEGIN(false);
    *context = &contexts[device];
    if (contexts[device].holders++ == 0)
        contexts[device].id = ++record.contexts_created;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device)
{
    BEGIN(false);
    CUcontext context = &contexts[device];
    require(context->holders > 0, "a context was released too often");
    if (--context->holders == 0) {
        streams_finish(context);
        memory_drop_context(context);
        context->id = 0;
    }
    return CUDA_SUCCESS;
}

CUresult cuCtxGetId(CUcontext context, unsigned long long *id)
{
    BEGIN(!context);
    *id = (context ? context : current_context())->id;
    return *id ? CUDA_SUCCESS : CUDA_ERROR_CONTEXT_IS_DESTROYED;
}

CUresult cuCtxGetCurrent(CUcontext *context)
{
    BEGIN(false);
    *context = current_context();
    return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext context)
{
    BEGIN(false);
    require(context && stack_height < STACK_CAPACITY, "contexts are pushed and not popped");
    stack[stack_height++] = context;
    return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext *context)
{
    BEGIN(false);
    require(stack_height > 0, "a context was popped that was never pushed");
    *context = stack[--stack_height];
    return CUDA_SUCCESS;
}
