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

/* Plain data, so it can be sent between ranks as bytes. */
struct cuda_node {
    int driver_version; /* 13000 is CUDA 13.0 */
    int gpu_count;
    struct cuda_gpu gpus[CUDA_GPU_CAPACITY];
};

/* Loads the driver. Call it from one rank of a node; measuring takes about a second a GPU. Fails, with a
 * one-line explanation that is no error, without the toolkit at build time, a driver or a GPU. */
bool cuda_probe(bool measure, struct cuda_node *node, struct error *error);
