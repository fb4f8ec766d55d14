#include "cli/common/preload.h"

#include "cli/common/command.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The runtime asks for this too, but a program's own __asan_default_options hides that. */
#define ASAN_ANY_ORDER "verify_asan_link_order=0"
#define PRELOAD_SEPARATORS " :"

/* Found from this executable, so that an installed tree can be moved. */
static bool find_library(const char *name, char runtime[PATH_MAX], struct error *error)
{
    char executable[PATH_MAX];
    if (!realpath("/proc/self/exe", executable))
        return error_set(error, "cannot find this executable through /proc/self/exe: %s", strerror(errno));
    snprintf(runtime, PATH_MAX, "%s/lib/%s", dirname(dirname(executable)), name);
    return access(runtime, R_OK) == 0 ||
           error_set(error, "%s: %s; keep Tutti's bin and lib folders side by side", runtime,
                     strerror(errno));
}

/* Sets `variable` to FIRST, the separator and SECOND, or just to SECOND if FIRST is NULL or empty. */
static bool set_joined(const char *variable, const char *first, const char *separator, const char *second,
                       struct error *error)
{
    char *value;
    if (asprintf(&value, "%s%s%s", first ? first : "", first && *first ? separator : "", second) < 0)
        return error_set(error, "out of memory");
    const bool is_set = setenv(variable, value, true) == 0;
    free(value);
    return is_set || error_set(error, "cannot set %s: %s", variable, strerror(errno));
}

static bool append_to(const char *variable, const char *item, struct error *error)
{
    return set_joined(variable, getenv(variable), ":", item, error);
}

/* Another installation's runtime, say from a module, would come first and take every call. */
static bool drop_other_runtimes(struct error *error)
{
    const char *preloaded = getenv("LD_PRELOAD");
    char *copy = strdup(preloaded ? preloaded : ""), *rest;
    bool succeeded = copy || error_set(error, "out of memory");
    unsetenv("LD_PRELOAD");
    for (char *item = copy; succeeded && (item = strtok_r(item, PRELOAD_SEPARATORS, &rest)); item = NULL)
        if (strcmp(basename(item), PRELOAD_RUNTIME) != 0 && strcmp(basename(item), PRELOAD_PROFILER) != 0)
            succeeded = append_to("LD_PRELOAD", item, error);
    free(copy);
    return succeeded;
}

/* LD_PRELOAD has no way to quote a blank, but the search path takes one as it is. */
static bool preload(const char *name, char *runtime, struct error *error)
{
    if (!strpbrk(runtime, PRELOAD_SEPARATORS))
        return append_to("LD_PRELOAD", runtime, error);
    if (strpbrk(runtime, ":;"))
        return error_set(error, "%s: a path with ':' or ';' cannot be preloaded; move Tutti elsewhere",
                         runtime);
    return append_to("LD_LIBRARY_PATH", dirname(runtime), error) && append_to("LD_PRELOAD", name, error);
}

bool preload_set_path(const char *variable, const char *path, struct error *error)
{
    char folder[PATH_MAX] = "";
    if (path[0] != '/' && !getcwd(folder, sizeof folder))
        return error_set(error, "cannot find the current folder: %s; give the full path of %s",
                         strerror(errno), path);
    return set_joined(variable, folder, "/", path, error);
}

int preload_execute(const char *name, char **program)
{
    char library[PATH_MAX];
    struct error error;
    if (!find_library(name, library, &error) || !drop_other_runtimes(&error) ||
        !preload(name, library, &error) || !append_to("ASAN_OPTIONS", ASAN_ANY_ORDER, &error))
        return command_fail(&error);
    execvp(program[0], program);
    const int cause = errno;
    const bool is_here = !strchr(program[0], '/') && access(program[0], X_OK) == 0;
    error_print("cannot run %s: %s%s", program[0], strerror(cause),
                is_here ? "; put ./ before its name" : "");
    return EXIT_FAILURE;
}
