#include "gpu/cuda/driver.h"

#include "gpu/presence.h"

#include <dlfcn.h>
#include <pthread.h>

#define QUOTED(name) #name

struct cuda_driver cuda;

static void bind_once(void)
{
    void *library = gpu_presence_find();
#define X(name) cuda.name = dlsym(library, QUOTED(name));
    CUDA_FUNCTIONS(X)
#undef X
}

bool cuda_bind(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!gpu_presence_find())
        return false;
    pthread_once(&once, bind_once);
    return cuda.cuPointerGetAttributes != NULL;
}

bool cuda_is_recent(struct error *error)
{
    return cuda.cuCtxGetId ||
           error_set(error, "the CUDA driver is too old: install one for CUDA 12 or later");
}

bool cuda_check(CUresult result, const char *action, struct error *error)
{
    if (result == CUDA_SUCCESS)
        return true;
    const char *text = NULL;
    cuda.cuGetErrorString(result, &text);
    return error_set(error, "CUDA could not %s: %s (error %d)", action, text ? text : "unknown cause",
                     result);
}

bool cuda_start(int *gpu_count, struct error *error)
{
    if (!dlopen("libcuda.so.1", RTLD_LAZY) || !cuda_bind())
        return error_set(error, "no CUDA driver (libcuda.so.1) is installed");
    if (!cuda_is_recent(error) || !cuda_check(cuda.cuInit(0), "start", error) ||
        !cuda_check(cuda.cuDeviceGetCount(gpu_count), "count the GPUs", error))
        return false;
    return *gpu_count > 0 || error_set(error, "the CUDA driver shows no GPU");
}
