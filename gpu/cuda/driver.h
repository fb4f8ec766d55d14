/* The CUDA driver's functions, found at run time: `cuda.cuInit(0)`. cuda.h's macros pick each one's version.
 */
#pragma once

#include "base/error.h"

#include <cuda.h>

// clang-format off
#define CUDA_FUNCTIONS(X) \
    X(cuPointerGetAttributes) X(cuGetErrorString) X(cuInit) X(cuDriverGetVersion) \
    X(cuDeviceGet) X(cuDeviceGetCount) X(cuDeviceGetName) X(cuDeviceGetPCIBusId) X(cuDeviceTotalMem) \
    X(cuDeviceCanAccessPeer) X(cuDevicePrimaryCtxGetState) X(cuDevicePrimaryCtxRetain) \
    X(cuDevicePrimaryCtxRelease) X(cuCtxGetCurrent) X(cuCtxPushCurrent) X(cuCtxPopCurrent) \
    X(cuMemAlloc) X(cuMemFree) X(cuMemHostRegister) X(cuMemHostUnregister) \
    X(cuStreamCreate) X(cuStreamSynchronize) X(cuMemcpyAsync) X(cuMemcpy2DAsync) X(cuMemcpyPeerAsync) \
    X(cuEventCreate) X(cuEventRecord) X(cuEventQuery) X(cuCtxGetId) X(cuThreadExchangeStreamCaptureMode)
// clang-format on

/* Within another macro, this gives a function's name with its version. */
#define CUDA_QUOTED(name) #name

struct cuda_driver {
    void *library;
#define X(name) __typeof__(name) *name;
    CUDA_FUNCTIONS(X)
#undef X
};

extern __attribute__((visibility("hidden"))) struct cuda_driver cuda;

/* Loads the driver, without starting it, and fills `cuda`. Functions that it lacks stay NULL. */
bool cuda_bind(struct error *error);

/* After cuda_bind: fails for a driver that is too old for anything but telling what a pointer is. */
bool cuda_is_recent(struct error *error);

/* Fails, with the driver's own words, unless `result` is success. */
bool cuda_check(CUresult result, const char *action, struct error *error);

/* For Tutti's commands, never for the runtime: loads and starts the driver. Fails if there is no GPU. */
bool cuda_start(int *gpu_count, struct error *error);
