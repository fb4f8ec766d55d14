/* Starts a program under one of Tutti's libraries. */
#pragma once

#include "base/error.h"

#define PRELOAD_RUNTIME "libtutti.so"
#define PRELOAD_PROFILER "libtutti-profile.so"

/* Sets a variable to an absolute path, since the program may change its folder. */
bool preload_set_path(const char *variable, const char *path, struct error *error);

/* Becomes `program`, with the library of that name preloaded in place of any other of Tutti's. Returns only
 * on failure, with an exit status, after printing why. */
int preload_execute(const char *name, char **program);
