/* Help with the dynamic loader. */
#pragma once

#include <dlfcn.h>

/* Keeps the program from seeing the error of a look-up that was allowed to fail. Any call that succeeds
 * clears it. dlerror would too, but it takes locks and allocates, and a tool that wraps those and calls dlsym
 * from its wrapper makes glibc write to freed memory. */
static inline void loader_forget_error(void)
{
    (void)!dlsym(RTLD_DEFAULT, "dlsym");
}
