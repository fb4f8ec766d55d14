/* A program may load its GPU runtime at any time. But only an MPI that knows such memory accepts it, and that
 * MPI has loaded the vendor's library by the end of its own start, or says so when asked. */
#include "gpu/foreign.h"

#include "gpu/awareness.h"
#include "gpu/module.h"

#include <fnmatch.h>
#include <link.h>
#include <string.h>

static bool is_named(const char *path, const char *pattern)
{
    return fnmatch(pattern, basename(path), 0) == 0;
}

/* Python wheels add a hash to the names of the libraries that they carry. */
static int is_gpu_library(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size, (void)unused;
    const char *path = object->dlpi_name;
    return is_named(path, "libamdhip64[.-]*") || is_named(path, "libhsa-runtime64[.-]*") ||
           is_named(path, "libze_loader[.-]*") ||
           (!gpu_module && is_named(path, "libcuda.so*") && gpu_node_has_device());
}

bool gpu_foreign_memory_is_possible(void)
{
    return dl_iterate_phdr(is_gpu_library, NULL) || gpu_mpi_claims(GPU_VENDOR_HIP) ||
           gpu_mpi_claims(GPU_VENDOR_ZE);
}
