/* Stands in for cuda.c in a build without the CUDA toolkit. */
#include "gpu/device.h"
#include "probe/node/cuda.h"

bool cuda_probe(bool measure, struct cuda_node *node, struct error *error)
{
    (void)measure;
    return gpu_device_count(&node->gpu_count, error);
}
