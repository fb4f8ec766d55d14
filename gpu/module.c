#include "gpu/module.h"

#include "base/file.h"
#include "base/loader.h"
#include "gpu/ordinary.h"
#include "gpu/setting.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const struct gpu_module *gpu_module;

/* The kernel's driver makes the first of these only at its first use. The last two are WSL's and Jetson's. */
static const char *const signs_of_a_device[] = {"/dev/nvidiactl", "/proc/driver/nvidia", "/dev/dxg",
                                                "/dev/nvgpu"};

bool gpu_node_has_device(void)
{
    bool given;
    if (gpu_setting("TUTTI_CUDA", &given))
        return given;
    for (size_t index = 0; index < sizeof signs_of_a_device / sizeof *signs_of_a_device; index++)
        if (access(signs_of_a_device[index], F_OK) == 0)
            return true;
    return false;
}

static bool load(const char *path, struct error *error)
{
    if (access(path, F_OK) != 0)
        return error_set(error, "Tutti was built without the CUDA toolkit");
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    const struct gpu_module *found = library ? dlsym(library, "tutti_gpu_module") : NULL;
    if (!found)
        return error_set(error, "%s", dlerror());
    if (strcmp(found->version, TUTTI_VERSION) != 0)
        return error_set(error, "%s is from another version of Tutti; install it again", path);
    if (!found->bind(error))
        return false;
    gpu_find_ordinary_memory();
    gpu_module = found;
    return true;
}

bool gpu_module_load(struct error *error)
{
    if (gpu_module)
        return true;
    if (!gpu_node_has_device())
        return error_set(error, "this node has no NVIDIA device");
    Dl_info own;
    char *path = dladdr(signs_of_a_device, &own) ? file_beside(own.dli_fname, "cuda.so") : NULL;
    const bool is_loaded = path ? load(path, error) : error_set(error, "out of memory");
    loader_forget_error();
    free(path);
    return is_loaded;
}
