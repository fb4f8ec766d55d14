/* A profiler that counts allreduces. It passes them on by their PMPI_ name, or with NEXT_NAME set, to what
 * dlsym(RTLD_NEXT) gave it for that name at its start, as EZTrace and Darshan do. */
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static __typeof__(MPI_Allreduce) *next;
static int calls;

__attribute__((constructor)) static void start(void)
{
    const char *name = getenv("NEXT_NAME");
    next = name ? dlsym(RTLD_NEXT, name) : NULL;
}

int MPI_Allreduce(const void *input, void *output, int count, MPI_Datatype type, MPI_Op op, MPI_Comm handle)
{
    calls++;
    return next ? next(input, output, count, type, op, handle)
                : PMPI_Allreduce(input, output, count, type, op, handle);
}

int MPI_Finalize(void)
{
    printf("saw %d\n", calls);
    return PMPI_Finalize();
}
