#include "gpu/device.h"

#include "gpu/cuda/driver.h"

#include <stdint.h>

bool gpu_device_count(int *count, struct error *error)
{
    return cuda_start(count, error);
}

bool gpu_device_open(int ordinal, struct error *error)
{
    CUdevice device;
    CUcontext context;
    return cuda_check(cuda.cuDeviceGet(&device, ordinal), "find the GPU", error) &&
           cuda_check(cuda.cuDevicePrimaryCtxRetain(&context, device), "open the GPU", error) &&
           cuda_check(cuda.cuCtxPushCurrent(context), "use the GPU", error);
}

void gpu_device_close(int ordinal)
{
    CUdevice device;
    CUcontext context;
    cuda.cuCtxPopCurrent(&context);
    if (cuda.cuDeviceGet(&device, ordinal) == CUDA_SUCCESS)
        cuda.cuDevicePrimaryCtxRelease(device);
}

void *gpu_device_allocate(size_t bytes)
{
    CUdeviceptr buffer;
    return cuda.cuMemAlloc(&buffer, bytes ? bytes : 1) == CUDA_SUCCESS ? (void *)(uintptr_t)buffer : NULL;
}

void gpu_device_free(void *buffer)
{
    if (buffer)
        cuda.cuMemFree((uintptr_t)buffer);
}
