/* Replaces front/back_end.c in a test's variant of the runtime, where front and back end are one library. */
#include "front/back_end.h"

#include <dlfcn.h>
#include <stddef.h>

bool back_end_load(const struct abi *abi, void **library, struct error *error)
{
    Dl_info own;
    *library = dladdr(abi, &own) ? dlopen(own.dli_fname, RTLD_NOLOAD | RTLD_LAZY) : NULL;
    return *library || error_set(error, "the library cannot find itself");
}
