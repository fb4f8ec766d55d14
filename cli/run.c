/* tutti run: starts a program with the runtime preloaded. Every rank of a job runs this, so it leaves the
 * table for the runtime to read, once. */
#include "cli/common/command.h"
#include "cli/common/preload.h"

#include <argp.h>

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

static int run(int argc, char **argv)
{
    struct request request = {0};
    argp_parse(&arguments, argc, argv, ARGP_IN_ORDER, NULL, &request);
    struct error error;
    return preload_set_path("TUTTI_TABLE", request.table, &error)
               ? preload_execute(PRELOAD_RUNTIME, request.program)
               : command_fail(&error);
}

COMMAND(run, 30, "run a program on a table's collectives", run);
