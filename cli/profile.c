/* tutti profile: starts a program under the profiler. */
#include "cli/common/command.h"
#include "cli/common/preload.h"
#include "profiler/variables.h"

#include <argp.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct request {
    const char *table, *output;
    char **program;
};

static const struct argp_option options[] = {
    {"table", 't', "TABLE", 0,
     "Forecast the gain from this table or folder of tables (default: $TUTTI_TABLE)", 0},
    {"output", 'o', "FILE", 0, "Also add the calls to FILE, for 'tutti tune --profile'", 0},
    {0},
};

/* As with `tutti run`, a table may also stand before the "--". */
static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    struct request *request = state->input;
    const bool precedes_program =
        state->next + 1 < state->argc && strcmp(state->argv[state->next], "--") == 0;
    if (key == 't' || (key == ARGP_KEY_ARG && !state->quoted && precedes_program)) {
        request->table = argument;
    } else if (key == 'o') {
        request->output = argument;
    } else if (key == ARGP_KEY_ARG) {
        request->program = &state->argv[state->next - 1];
        state->next = state->argc;
    } else if (key == ARGP_KEY_END && !request->program) {
        argp_error(state, "name a program");
    } else {
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static const struct argp arguments = {
    .options = options,
    .parser = parse_option,
    .args_doc = "-- PROGRAM [ARGUMENT...]",
    .doc = "Runs an unmodified MPI program on the MPI's own collectives, and at its end reports on stderr "
           "the share of "
           "its wall time in each collective, and how much of that is waiting for late ranks. Given a table, "
           "it adds the "
           "gain to expect, and the calls that would stay native. Put it after the launcher, so that every "
           "rank gets it."
           "\vExamples:\n"
           "  mpiexec -n 8 tutti profile -- ./solver input.dat\n"
           "  srun tutti profile --table /etc/tutti -o solver.profile -- ./solver",
};

static bool pass_on(const char *variable, const char *path, struct error *error)
{
    unsetenv(variable);
    return !path || !*path || preload_set_path(variable, path, error);
}

static int run(int argc, char **argv)
{
    struct request request = {0};
    argp_parse(&arguments, argc, argv, ARGP_IN_ORDER, NULL, &request);
    struct error error;
    if (request.table && access(request.table, R_OK) != 0) {
        error_print("%s: %s", request.table, strerror(errno));
        return EXIT_FAILURE;
    }
    /* With TUTTI_STATS the front says so if this MPI has no back end, and so no profiler. */
    setenv("TUTTI_STATS", "1", true);
    return pass_on(PROFILER_TABLE_VARIABLE, request.table ? request.table : getenv("TUTTI_TABLE"), &error) &&
                   pass_on(PROFILER_OUTPUT_VARIABLE, request.output, &error)
               ? preload_execute(PRELOAD_PROFILER, request.program)
               : command_fail(&error);
}

COMMAND(profile, 32, "show how much of a program's time Tutti could win back", run);
