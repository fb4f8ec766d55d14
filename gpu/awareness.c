#include "gpu/awareness.h"

#include "mpi/api.h"
#include "mpi/symbol.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

static bool ask_awareness(void)
{
    const char *given = getenv("TUTTI_CUDA_AWARE");
    if (given && (strcmp(given, "0") == 0 || strcmp(given, "1") == 0))
        return *given == '1';
    if (given && *given)
        error_print("TUTTI_CUDA_AWARE is ignored: use 1 or 0, not '%s'", given);
    int (*query)(void) = mpi_symbol("MPIX_Query_cuda_support");
    /* Open MPI 4 answers for its build, even where this setting has switched the support off. */
    const bool *is_enabled = mpi_symbol("opal_cuda_support");
    return query && query() == 1 && (!is_enabled || *is_enabled);
}

bool gpu_mpi_is_aware(void)
{
    static atomic_int aware = -1;
    if (aware < 0)
        aware = ask_awareness();
    return aware;
}
