#include "front/back_end.h"

#include <dlfcn.h>
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifndef BACK_END_STEM /* see profiler/entries.h */
#define BACK_END_STEM "libtutti"
#endif

/* The loader noted the folder while a relative path was still valid. The file there may be a link. */
static bool find_own_file(char path[PATH_MAX], struct error *error)
{
    Dl_info own;
    void *handle;
    char origin[PATH_MAX], given[2 * PATH_MAX];
    if (!dladdr1(abis, &own, &handle, RTLD_DL_LINKMAP) || dlinfo(handle, RTLD_DI_ORIGIN, origin) != 0)
        return error_set(error, "the dynamic loader does not say where libtutti.so is");
    const char *slash = strrchr(own.dli_fname, '/');
    snprintf(given, sizeof given, "%s/%s", origin, slash ? slash + 1 : own.dli_fname);
    return realpath(given, path) || error_set(error, "%s: %s", given, strerror(errno));
}

bool back_end_load(const struct abi *abi, void **library, struct error *error)
{
    char own[PATH_MAX], path[2 * PATH_MAX];
    *library = NULL;
    if (!find_own_file(own, error))
        return false;
    snprintf(path, sizeof path, "%s/tutti/" BACK_END_STEM "-%s.so", dirname(own), abi->name);
    if (access(path, F_OK) != 0 && errno == ENOENT)
        return true;
    *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    return *library || error_set(error, "%s", dlerror());
}
