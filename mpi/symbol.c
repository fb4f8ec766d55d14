#include "mpi/symbol.h"

#include <dlfcn.h>

static void *find_globally(const char *name)
{
    return dlsym(RTLD_DEFAULT, name);
}

static void *(*search)(const char *name) = find_globally;

void *mpi_symbol(const char *name)
{
    return search(name);
}

void mpi_symbol_use(void *(*find)(const char *name))
{
    search = find;
}
