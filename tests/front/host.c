/* Loads modules privately, as Python does, and links to no MPI. Each argument is one step: FILE loads a
 * module, FILE:FUNCTION also calls a function that must return 0, and -FILE unloads it again. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv)
{
    const int mode = getenv("LAZY") ? RTLD_LAZY : RTLD_NOW;
    for (int step = 1; step < argc; step++) {
        char *name = argv[step];
        const char *file = strsep(&name, ":");
        void *module = dlopen(file + (*file == '-'), mode | RTLD_LOCAL);
        int (*function)(void) = module && name ? dlsym(module, name) : NULL;
        if (!module || (name && !function)) {
            fprintf(stderr, "%s\n", dlerror());
            return EXIT_FAILURE;
        }
        if (function && function() != 0) {
            fprintf(stderr, "%s of %s failed\n", name, file);
            return EXIT_FAILURE;
        }
        if (*file == '-')
            dlclose(module);
    }
    return EXIT_SUCCESS;
}
