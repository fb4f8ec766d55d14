#include "mpi/api.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "mpi/handles.h"

struct mpi_api mpi;

struct search {
    size_t skip;
    char path[4096];
};

static int take_path(struct dl_phdr_info *object, size_t size, void *data)
{
    (void)size;
    struct search *search = data;
    if (search->skip-- > 0)
        return 0;
    strncpy(search->path, object->dlpi_name, sizeof search->path - 1);
    return 1;
}

/* dladdr searches all of a library's symbols, so it is spared the PMPI_ names, which Tutti never defines. */
static bool is_ours(const char *name, void *symbol)
{
    Dl_info ours, theirs;
    return strncmp(name, "PMPI_", strlen("PMPI_")) != 0 && dladdr(&mpi, &ours) && dladdr(symbol, &theirs) &&
           ours.dli_fbase == theirs.dli_fbase && strstr(ours.dli_fname, "libtutti");
}

void *mpi_api_symbol(const char *name)
{
    /* The global scope comes first: a program's own copy of a library's variable is the one in use. */
    void *symbol = dlsym(RTLD_DEFAULT, name);
    /* Libraries are opened between walks, because the walk holds a lock that dlopen's callers may want. */
    for (size_t index = 0; !symbol || is_ours(name, symbol); index++) {
        struct search search = {.skip = index};
        if (!dl_iterate_phdr(take_path, &search))
            return NULL;
        void *library = dlopen(search.path, RTLD_NOLOAD | RTLD_LAZY);
        symbol = library ? dlsym(library, name) : NULL;
        if (library)
            dlclose(library);
    }
    return symbol;
}

static bool find(const char *name, void *slot, struct error *error)
{
    void *symbol = mpi_api_symbol(name);
    memcpy(slot, &symbol, sizeof symbol);
    return symbol || error_set(error, "this program's MPI has no %s", name);
}

/* The families whose handles differ: Open MPI's are addresses, MPICH's and its relatives' are integers, and
 * those of MPI 5's standard ABI are small constants. */
static const char *loaded_family(void)
{
    int (*abi_version)(int *, int *) = mpi_api_symbol("PMPI_Abi_get_version");
    int major = -1, minor = -1;
    if (abi_version && abi_version(&major, &minor) == MPI_SUCCESS && major > 0)
        return "the standard MPI ABI";
    if (mpi_api_symbol("ompi_mpi_comm_world"))
        return "Open MPI";
    return mpi_api_symbol("MPIR_Dup_fn") ? "MPICH" : "an unknown MPI";
}

static bool bind_all(struct error *error)
{
#ifdef OPEN_MPI
    const char *built_for = "Open MPI";
#else
    const char *built_for = "MPICH";
#endif
    if (!find("PMPI_Barrier", &mpi.Barrier, error))
        return false;
    const char *loaded = loaded_family();
    if (strcmp(loaded, built_for) != 0)
        return error_set(error, "built for %s, but this program uses %s; build Tutti with that MPI's MPICC",
                         built_for, loaded);
    bool found = true;
#define X(name) found = found && find("PMPI_" #name, &mpi.name, error);
    MPI_API_FUNCTIONS(X)
#undef X
#if MPI_VERSION >= 4
    /* An older library of the same family lacks these, and so its programs never call them. */
#define X(name) mpi.name##_c = mpi_api_symbol("PMPI_" #name "_c");
    MPI_API_COLLECTIVES(X)
    X(Type_get_envelope)
#undef X
#endif
#define X(type, name) mpi.name = MPI_##name;
    MPI_API_HANDLES(X)
#undef X
    return found;
}

static bool bound;
static struct error bind_error;

static void bind_once(void)
{
    bound = bind_all(&bind_error);
}

bool mpi_api_bind(struct error *error)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, bind_once);
    if (!bound)
        *error = bind_error;
    return bound;
}

int mpi_api_copy_no_type_attribute(MPI_Datatype type, int key, void *extra, void *value, void *copy,
                                   int *copied)
{
    (void)type, (void)key, (void)extra, (void)value, (void)copy;
    *copied = 0;
    return MPI_SUCCESS;
}
