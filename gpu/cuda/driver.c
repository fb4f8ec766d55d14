#include "gpu/cuda/driver.h"

#include <dlfcn.h>

struct cuda_driver cuda;

bool cuda_bind(struct error *error)
{
    if (cuda.library)
        return true;
    void *library = dlopen("libcuda.so.1", RTLD_LAZY);
    if (!library || !dlsym(library, "cuPointerGetAttributes"))
        return error_set(error, "no CUDA driver (libcuda.so.1) is installed");
#define X(name) cuda.name = dlsym(library, CUDA_QUOTED(name));
    CUDA_FUNCTIONS(X)
#undef X
    cuda.library = library;
    return true;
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
    if (result == CUDA_ERROR_STUB_LIBRARY)
        text = "libcuda.so.1 is the toolkit's stub; take its folder out of LD_LIBRARY_PATH";
    else
        cuda.cuGetErrorString(result, &text);
    return error_set(error, "CUDA could not %s: %s (error %d)", action, text ? text : "unknown cause",
                     result);
}

bool cuda_start(int *gpu_count, struct error *error)
{
    if (!cuda_bind(error) || !cuda_is_recent(error) || !cuda_check(cuda.cuInit(0), "start", error) ||
        !cuda_check(cuda.cuDeviceGetCount(gpu_count), "count the GPUs", error))
        return false;
    return *gpu_count > 0 || error_set(error, "the CUDA driver shows no GPU");
}
