#include "mpi/symbol.h"

#include <dlfcn.h>
#include <link.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* The linker's marks around the code of the library or program that this is linked into. */
// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
extern __attribute__((visibility("hidden"))) const char __ehdr_start[], _etext[];

struct search {
    size_t skip;
    char path[4096];
    uintptr_t base;
};

static int take_path(struct dl_phdr_info *object, size_t size, void *data)
{
    (void)size;
    struct search *search = data;
    if (search->skip-- > 0)
        return 0;
    strncpy(search->path, object->dlpi_name, sizeof search->path - 1);
    search->base = object->dlpi_addr;
    return 1;
}

static bool is_ours(uintptr_t address)
{
    return address >= (uintptr_t)__ehdr_start && address < (uintptr_t)_etext;
}

/* Libraries are opened between walks, because the walk holds a lock that dlopen's callers may want. */
static void *search_libraries(const char *name, bool only_later)
{
    for (size_t index = 0;; index++) {
        struct search search = {.skip = index};
        if (!dl_iterate_phdr(take_path, &search))
            return NULL;
        void *library = only_later ? NULL : dlopen(search.path, RTLD_NOLOAD | RTLD_LAZY);
        void *symbol = library ? dlsym(library, name) : NULL;
        if (library)
            dlclose(library);
        if (symbol && !is_ours((uintptr_t)symbol))
            return symbol;
        only_later &= !is_ours(search.base);
    }
}

void *mpi_symbol(const char *name)
{
    /* The global scope comes first: a program's own copy of a library's variable is the one in use. */
    void *symbol = dlsym(RTLD_DEFAULT, name);
    if (is_ours((uintptr_t)symbol))
        return mpi_next_symbol(name);
    return symbol ? symbol : search_libraries(name, false);
}

void *mpi_next_symbol(const char *name)
{
    void *symbol = dlsym(RTLD_NEXT, name);
    if (!symbol)
        symbol = search_libraries(name, true);
    /* A program that links to the MPI first and to Tutti second has nothing after Tutti. */
    return symbol ? symbol : search_libraries(name, false);
}
