#include "probe/node/cuda.h"

#include "base/clock.h"
#include "base/median.h"
#include "gpu/cuda/driver.h"
#include "gpu/device.h"
#include "gpu/pool.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum {
    SMALLEST_CHUNK_BYTES = 4 << 10,
    LARGEST_CHUNK_BYTES = SMALLEST_CHUNK_BYTES << 2 * (CUDA_COPY_SIZE_COUNT - 1),
    SAMPLE_COUNT = 5,
    LONGEST_TRAIN = 32,
};

/* The median time for a batch of back-to-back copies. */
static double time_copies(struct gpu_queue *queue, char *to, const char *from, size_t chunk_bytes,
                          size_t copies)
{
    double seconds[SAMPLE_COUNT];
    struct error reported_on_release;
    for (size_t sample = 0; sample < SAMPLE_COUNT; sample++) {
        double start = clock_seconds();
        for (size_t copy = 0; copy < copies; copy++)
            gpu_queue_copy(queue, to + copy * chunk_bytes, from + copy * chunk_bytes, chunk_bytes);
        gpu_queue_finish(queue, &reported_on_release);
        seconds[sample] = clock_seconds() - start;
    }
    return median_above_zero(seconds, SAMPLE_COUNT);
}

static struct cuda_copy_cost measure_chunk(struct gpu_queue *queue, char *device, char *host, size_t bytes)
{
    size_t copies = LARGEST_CHUNK_BYTES / bytes < LONGEST_TRAIN ? LARGEST_CHUNK_BYTES / bytes : LONGEST_TRAIN;
    struct cuda_copy_cost cost = {.chunk_bytes = bytes};
    double train_bytes = (double)(copies * bytes);
    cost.to_device_seconds = time_copies(queue, device, host, bytes, 1);
    cost.to_host_seconds = time_copies(queue, host, device, bytes, 1);
    cost.to_device_bytes_per_second = train_bytes / time_copies(queue, device, host, bytes, copies);
    cost.to_host_bytes_per_second = train_bytes / time_copies(queue, host, device, bytes, copies);
    return cost;
}

/* Through the runtime's own queues and pool, so that these are the costs that staging meets. */
static bool measure_buffer(struct cuda_gpu *gpu, char *device)
{
    struct error error;
    struct gpu_queue *queue;
    if (!gpu_queue_acquire(device, &queue, &error))
        return false;
    struct gpu_area *area = gpu_pool_acquire(queue, LARGEST_CHUNK_BYTES);
    for (size_t size = 0; area && size < CUDA_COPY_SIZE_COUNT; size++)
        gpu->copies[size] =
            measure_chunk(queue, device, area->memory, (size_t)SMALLEST_CHUNK_BYTES << 2 * size);
    gpu_pool_release(area);
    return gpu_queue_release(queue, &error) && area;
}

static void measure_gpu(struct cuda_gpu *gpu, int ordinal)
{
    struct error error;
    if (!gpu_device_open(ordinal, &error))
        return;
    char *device = gpu_device_allocate(LARGEST_CHUNK_BYTES);
    if (device && measure_buffer(gpu, device))
        gpu->copy_count = CUDA_COPY_SIZE_COUNT;
    gpu_device_free(device);
    gpu_device_close(ordinal);
}

static uint64_t find_peers(CUdevice device, int gpu_count)
{
    uint64_t peers = 0;
    for (int ordinal = 0; ordinal < gpu_count; ordinal++) {
        CUdevice other;
        int reachable = 0;
        if (cuda.cuDeviceGet(&other, ordinal) == CUDA_SUCCESS && other != device)
            cuda.cuDeviceCanAccessPeer(&reachable, device, other);
        peers |= (uint64_t)(reachable != 0) << ordinal;
    }
    return peers;
}

static bool describe(struct cuda_gpu *gpu, int ordinal, int gpu_count, struct error *error)
{
    const char *action = "describe a GPU";
    CUdevice device;
    if (!cuda_check(cuda.cuDeviceGet(&device, ordinal), action, error) ||
        !cuda_check(cuda.cuDeviceGetName(gpu->model, sizeof gpu->model, device), action, error) ||
        !cuda_check(cuda.cuDeviceGetPCIBusId(gpu->pci_address, sizeof gpu->pci_address, device), action,
                    error) ||
        !cuda_check(cuda.cuDeviceTotalMem(&gpu->memory_bytes, device), action, error))
        return false;
    for (char *digit = gpu->pci_address; *digit; digit++)
        *digit = (char)tolower((unsigned char)*digit);
    gpu->peers = find_peers(device, gpu_count);
    return true;
}

bool cuda_probe(bool measure, struct cuda_node *node, struct error *error)
{
    memset(node, 0, sizeof *node);
    int count;
    if (!gpu_module_load(error) || !gpu_device_count(&count, error))
        return false;
    count = count < CUDA_GPU_CAPACITY ? count : CUDA_GPU_CAPACITY;
    cuda.cuDriverGetVersion(&node->driver_version);
    for (int ordinal = 0; ordinal < count; ordinal++) {
        if (!describe(&node->gpus[ordinal], ordinal, count, error))
            return false;
        if (measure)
            measure_gpu(&node->gpus[ordinal], ordinal);
    }
    node->gpu_count = count;
    return true;
}
