/* This node's GPUs as the CUDA driver sees them, with measured copy costs. */
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

enum { CUDA_GPU_CAPACITY = 64, CUDA_COPY_SIZE_COUNT = 7 };

/* Copies of one size between pinned host memory and the device. Medians. */
struct cuda_copy_cost {
    size_t chunk_bytes;
    double to_device_seconds, to_host_seconds;                   /* one copy, from its start to its end */
    double to_device_bytes_per_second, to_host_bytes_per_second; /* many copies, back to back */
};

struct cuda_gpu {
    char model[128];
    char pci_address[32]; /* "0000:3b:00.0", in lower case, as hwloc and sysfs write it */
    size_t memory_bytes;
    uint64_t peers;    /* bit i: this GPU can access the memory of GPU i */
    size_t copy_count; /* 0 if not measured: not asked for, or the GPU is full or held by another process */
    struct cuda_copy_cost copies[CUDA_COPY_SIZE_COUNT]; /* ascending, from 4 KiB to 16 MiB */
};

/* Holds no pointers, so ranks can send it as bytes. */
struct cuda_node {
    int driver_version; /* 13000 is CUDA 13.0 */
    int gpu_count;
    struct cuda_gpu gpus[CUDA_GPU_CAPACITY];
};

/* Loads the driver and lists the GPUs. Call it from one rank per node; with `measure` it takes about a second
 * per GPU. Fails if the build has no CUDA support or the node has no driver or GPU. The message is then a
 * note for the user, not an error. */
bool cuda_probe(bool measure, struct cuda_node *node, struct error *error);
