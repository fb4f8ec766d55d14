#include "front/abi.h"

#include <dlfcn.h>
#include <string.h>

enum { MPICH, OPEN_MPI, STANDARD };

const struct abi abis[ABI_COUNT] = {
    [MPICH] = {"mpich",
               "MPICH and its relatives",
               "MPIR_Dup_fn",
               15,
               {"libmpi.so.12", "libmpich.so.12", "libmpi.so.0", "libmpi_cray.so.12"},
               {"hydra_*", "*.hydra", "*.gforker", "mpispawn", "mpirun_rsh"}},
    [OPEN_MPI] = {"openmpi",
                  "Open MPI",
                  "ompi_mpi_comm_world",
                  16,
                  {"libmpi.so.[48]0"},
                  {"orted", "orterun", "prte", "prted", "prterun"}},
    [STANDARD] = {"abi", "the standard MPI ABI", "PMPI_Abi_get_version", 16, {"libmpi_abi.so.?"}, {NULL}},
};

/* An MPI 5 has the standard's query under its own ABI too, and may have its own marker under the standard's.
 */
const struct abi *abi_of_library(void *library)
{
    int (*get_version)(int *, int *) = dlsym(library, abis[STANDARD].marker);
    int major = -1, minor = -1;
    if (get_version && get_version(&major, &minor) == 0 && major > 0)
        return &abis[STANDARD];
    if (dlsym(library, abis[OPEN_MPI].marker))
        return &abis[OPEN_MPI];
    return dlsym(library, abis[MPICH].marker) ? &abis[MPICH] : NULL;
}

const struct abi *abi_named(const char *name)
{
    for (const struct abi *abi = abis; abi < abis + ABI_COUNT; abi++)
        if (strcmp(abi->name, name) == 0)
            return abi;
    return NULL;
}
