/* tutti run: starts a program with the runtime preloaded. Every rank of a job runs this, so it leaves the
 * table for the runtime to read, once. */
#include "cli/common/command.h"

#include <argp.h>
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define RUNTIME_NAME "libtutti.so"
/* The runtime asks for this too, but a program's own __asan_default_options hides that. */
#define ASAN_ANY_ORDER "verify_asan_link_order=0"
#define PRELOAD_SEPARATORS " :"

struct request {
    const char *table;
    char **program;
};

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    struct request *request = state->input;
    if (key == ARGP_KEY_ARG && !request->table) {
        if (!*argument || state->quoted)
            argp_error(state, "name a table before the program");
        request->table = argument;
    } else if (key == ARGP_KEY_ARG) {
        request->program = &state->argv[state->next - 1];
        state->next = state->argc;
    } else if (key == ARGP_KEY_END && !request->program) {
        argp_error(state, "name a table and a program");
    } else {
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static const struct argp arguments = {
    .parser = parse_option,
    .args_doc = "TABLE -- PROGRAM [ARGUMENT...]",
    .doc = "Runs an unmodified MPI program on the collectives that TABLE picks: sets TUTTI_TABLE, adds "
           "Tutti to LD_PRELOAD, and becomes PROGRAM. Put it after the launcher, so that every rank gets it."
           "\vTABLE may be a folder of tables, from which the one for this processor and MPI is taken. With "
           "a missing or broken table the program still runs, on the MPI's own collectives, after one "
           "warning.\n\n"
           "Examples:\n"
           "  mpiexec -n 8 tutti run node.yaml -- ./solver input.dat\n"
           "  TUTTI_STATS=1 srun tutti run /etc/tutti -- ./solver",
};

/* Found from this executable, so that an installed tree can be moved. */
static bool find_runtime(char runtime[PATH_MAX], struct error *error)
{
    char executable[PATH_MAX];
    if (!realpath("/proc/self/exe", executable))
        return error_set(error, "cannot find this executable through /proc/self/exe: %s", strerror(errno));
    snprintf(runtime, PATH_MAX, "%s/lib/" RUNTIME_NAME, dirname(dirname(executable)));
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
        if (strcmp(basename(item), RUNTIME_NAME) != 0)
            succeeded = append_to("LD_PRELOAD", item, error);
    free(copy);
    return succeeded;
}

/* LD_PRELOAD has no way to quote a blank, but the search path takes one as it is. */
static bool preload(char *runtime, struct error *error)
{
    if (!strpbrk(runtime, PRELOAD_SEPARATORS))
        return append_to("LD_PRELOAD", runtime, error);
    if (strpbrk(runtime, ":;"))
        return error_set(error, "%s: a path with ':' or ';' cannot be preloaded; move Tutti elsewhere",
                         runtime);
    return append_to("LD_LIBRARY_PATH", dirname(runtime), error) &&
           append_to("LD_PRELOAD", RUNTIME_NAME, error);
}

/* The program may change its folder before its first collective. */
static bool set_table(const char *table, struct error *error)
{
    char folder[PATH_MAX] = "";
    if (table[0] != '/' && !getcwd(folder, sizeof folder))
        return error_set(error, "cannot find the current folder: %s; give the table's full path",
                         strerror(errno));
    return set_joined("TUTTI_TABLE", folder, "/", table, error);
}

static int run(int argc, char **argv)
{
    struct request request = {0};
    argp_parse(&arguments, argc, argv, ARGP_IN_ORDER, NULL, &request);
    char runtime[PATH_MAX];
    struct error error;
    if (!find_runtime(runtime, &error) || !drop_other_runtimes(&error) || !preload(runtime, &error) ||
        !set_table(request.table, &error) || !append_to("ASAN_OPTIONS", ASAN_ANY_ORDER, &error))
        return command_fail(&error);
    execvp(request.program[0], request.program);
    const int cause = errno;
    const bool is_here = !strchr(request.program[0], '/') && access(request.program[0], X_OK) == 0;
    error_print("cannot run %s: %s%s", request.program[0], strerror(cause),
                is_here ? "; put ./ before its name" : "");
    return EXIT_FAILURE;
}

COMMAND(run, 30, "run a program on a table's collectives", run);
