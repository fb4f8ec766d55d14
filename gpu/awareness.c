#include "gpu/awareness.h"

#include "gpu/setting.h"
#include "mpi/symbol.h"

#include <stdatomic.h>

/* MPICH 3.4's functions for one vendor assert that they have failed, so its general one is asked. That
 * refuses a vendor for which it has no such function. */
bool gpu_mpi_claims(enum gpu_vendor vendor)
{
    static const char *const names[] = {"MPIX_Query_cuda_support", "MPIX_Query_ze_support",
                                        "MPIX_Query_hip_support"};
    int (*query)(void) = mpi_symbol(names[vendor]),
        (*query_any)(int, int *) = mpi_symbol("MPIX_GPU_query_support");
    int is_supported = 0;
    if (query && query_any)
        return query_any(vendor, &is_supported) == 0 && is_supported;
    if (!query && vendor == GPU_VENDOR_HIP)
        query = mpi_symbol("MPIX_Query_rocm_support");
    return query && query() == 1;
}

static bool ask_awareness(void)
{
    bool given;
    if (gpu_setting("TUTTI_CUDA_AWARE", &given))
        return given;
    /* Open MPI 4 answers for its build, even where this setting has switched the support off. */
    const bool *is_enabled = mpi_symbol("opal_cuda_support");
    return gpu_mpi_claims(GPU_VENDOR_CUDA) && (!is_enabled || *is_enabled);
}

bool gpu_mpi_is_aware(void)
{
    static atomic_int aware = -1;
    if (aware < 0)
        aware = ask_awareness();
    return aware;
}
