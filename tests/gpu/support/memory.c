#include "tests/gpu/support/memory.h"

#include "gpu/device.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

void *memory_driver_function(const char *name)
{
    void *function = dlsym(cuda.library, name);
    job_require(function, "this driver has no %s", name);
    return function;
}

int memory_open_gpu(void)
{
    static int ordinal = -1;
    if (ordinal >= 0)
        return ordinal;
    struct error error;
    int count;
    job_require(gpu_device_count(&count, &error), "%s", error.message);
    ordinal = job_rank(MPI_COMM_WORLD) % count;
    job_require(gpu_device_open(ordinal, &error), "%s", error.message);
    return ordinal;
}

char *memory_allocate(enum memory memory, size_t bytes)
{
    if (memory == ON_HOST)
        return job_allocate(bytes, 1);
    memory_open_gpu();
    CUdeviceptr buffer;
    bytes += bytes == 0;
    if (memory == MANAGED)
        CHECK(DRIVER(cuMemAllocManaged)(&buffer, bytes, CU_MEM_ATTACH_GLOBAL));
    else if (memory == FROM_POOL)
        CHECK(DRIVER(cuMemAllocAsync)(&buffer, bytes, NULL));
    else
        CHECK(cuda.cuMemAlloc(&buffer, bytes));
    return (char *)(uintptr_t)buffer;
}

void memory_free(enum memory memory, char *buffer)
{
    if (memory == ON_HOST)
        free(buffer);
    else
        CHECK(cuda.cuMemFree((uintptr_t)buffer));
}

char *memory_allocate_pinned(size_t bytes)
{
    void *buffer;
    CHECK(DRIVER(cuMemHostAlloc)(&buffer, bytes, 0));
    return buffer;
}

void memory_copy(void *to, const void *from, size_t bytes)
{
    CUcontext context = NULL;
    if (!cuda.library || cuda.cuCtxGetCurrent(&context) != CUDA_SUCCESS || !context || bytes == 0) {
        memcpy(to, from, bytes);
        return;
    }
    CHECK(cuda.cuMemcpyAsync((uintptr_t)to, (uintptr_t)from, bytes, NULL));
    CHECK(cuda.cuStreamSynchronize(NULL));
}

/* A real GPU takes tens of milliseconds over these. The double's copies are late anyway. */
void memory_copy_late(void *to, const void *from, size_t bytes)
{
    const size_t ballast_bytes = 16 << 20;
    char *pinned = memory_allocate_pinned(ballast_bytes);
    void *ballast = gpu_device_allocate(ballast_bytes);
    for (int copy = dlsym(cuda.library, "double_fail") ? 1 : 100; copy > 0; copy--)
        CHECK(cuda.cuMemcpyAsync((uintptr_t)ballast, (uintptr_t)pinned, ballast_bytes, NULL));
    CHECK(cuda.cuMemcpyAsync((uintptr_t)to, (uintptr_t)from, bytes, NULL));
}

static char *pattern(size_t bytes, uint64_t seed)
{
    uint64_t *words = job_allocate(bytes / sizeof *words + 1, sizeof *words);
    for (size_t index = 0; index <= bytes / sizeof *words; index++)
        words[index] = job_hash(seed, index);
    return (char *)words;
}

void memory_fill(char *buffer, size_t bytes, uint64_t seed)
{
    char *contents = pattern(bytes, seed);
    memory_copy(buffer, contents, bytes);
    free(contents);
}

bool memory_holds(const char *buffer, size_t bytes, uint64_t seed)
{
    char *expected = pattern(bytes, seed), *found = job_allocate(bytes, 1);
    memory_copy(found, buffer, bytes);
    const bool equal = memcmp(found, expected, bytes) == 0;
    free(expected);
    free(found);
    return equal;
}

struct double_record memory_take_record(void)
{
    return DRIVER(double_take_record)();
}

void memory_inject_fault(const char *function, int skipped, int failed)
{
    DRIVER(double_fail)(function, skipped, failed);
}
