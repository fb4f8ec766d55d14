#include "mpi/symbol.h"

#include <dlfcn.h>
#include <link.h>
#include <stdbool.h>
#include <string.h>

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
    return strncmp(name, "PMPI_", strlen("PMPI_")) != 0 && dladdr(mpi_symbol, &ours) &&
           dladdr(symbol, &theirs) && ours.dli_fbase == theirs.dli_fbase &&
           strstr(ours.dli_fname, "libtutti");
}

void *mpi_symbol(const char *name)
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
