#include "gpu/cuda/pointer.h"

#include <errno.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The kernel reads the mask before it refuses the invalid action. Containers may deny process_vm_readv. */
static bool host_faults_at(const void *address)
{
    enum { MASK_BYTES = 8, NO_ACTION = -1 };
    const uintptr_t mask = (uintptr_t)address / MASK_BYTES * MASK_BYTES;
    return syscall(SYS_rt_sigprocmask, NO_ACTION, mask, NULL, (size_t)MASK_BYTES) < 0 && errno == EFAULT;
}

/* Zero for memory that the driver does not know, and before the application has started the driver. After a
 * kernel has crashed, the driver may fail every call. Calls on host memory must still work then, and the
 * others must end in that error, not in the MPI. */
static unsigned memory_type(const void *address, unsigned *managed)
{
    unsigned type = 0;
    CUpointer_attribute asked[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED};
    const CUresult result =
        cuda.cuPointerGetAttributes(2, asked, (void *[]){&type, managed}, (uintptr_t)address);
    if (result == CUDA_SUCCESS || result == CUDA_ERROR_NOT_INITIALIZED || result == CUDA_ERROR_STUB_LIBRARY)
        return type;
    return host_faults_at(address) ? CU_MEMORYTYPE_DEVICE : 0;
}

enum gpu_memory cuda_memory_at(const void *address)
{
    unsigned managed = 0;
    const unsigned type = address ? memory_type(address, &managed) : 0;
    return managed ? GPU_MEMORY_MANAGED : type == CU_MEMORYTYPE_DEVICE ? GPU_MEMORY_DEVICE : GPU_MEMORY_HOST;
}

size_t cuda_extent(const void *address)
{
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

CUcontext cuda_context_of(const void *address)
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

bool cuda_is_pinned(const void *address)
{
    unsigned managed;
    return memory_type(address, &managed) == CU_MEMORYTYPE_HOST;
}
