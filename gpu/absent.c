/* Stands in for gpu/cuda/device.c in a build without the CUDA toolkit. */
#include "gpu/device.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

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
