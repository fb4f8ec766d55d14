/* tutti verify: checks that a table is still right and fast. */
#include "tuner/verify/verify.h"
#include "tuner/verify/files.h"

#include "cli/common/command.h"
#include "cli/common/option.h"
#include "job/job.h"
#include "job/ranks.h"
#include "tuner/measure/watchdog.h"

#include <argp.h>
#include <stdlib.h>

enum { KEY_BUDGET = 256, KEY_TIMEOUT, KEY_NO_JOB };

static const struct argp_option options[] = {
    {"budget", KEY_BUDGET, "TIME", 0,
     "About how long to measure (default: 10s on one node, 90s on several; half as long again with device "
     "rules)",
     0},
    {"timeout", KEY_TIMEOUT, "TIME", 0, "How much too long a call must take to count as hung (default: 60s)",
     0},
    {"no-job", KEY_NO_JOB, NULL, 0, "Only check that every rule is valid, which needs no job and no MPI", 0},
    {"quiet", 'q', NULL, 0, "Print nothing unless something is amiss, as suits cron", 0},
    {0},
};

static const char description[] =
    "Checks every rule of a table, and races those that fit the job that it is started in against the MPI's "
    "own "
    "collectives. Started bare, it runs on the local cores. TABLE may be a folder of tables.\v"
    "The exit status is 1 if the table was tuned for another processor or MPI version, has no rules for this "
    "job, "
    "or has a rule that cannot run, gives a wrong result or is clearly slower than the MPI's own; and if "
    "another "
    "table of the folder has a mistake.\n\n"
    "Examples:\n"
    "  tutti verify node.yaml\n"
    "  tutti verify --no-job tables\n"
    "  srun -N 16 tutti verify --quiet site.yaml";

static error_t parse_option(int key, char *value, struct argp_state *state)
{
    struct verify_request *request = state->input;
    switch (key) {
    case KEY_BUDGET:
        request->budget_seconds = option_seconds(state, "--budget", value);
        return 0;
    case KEY_TIMEOUT:
        request->timeout_seconds = option_seconds(state, "--timeout", value);
        return 0;
    case KEY_NO_JOB:
        request->without_job = true;
        return 0;
    case 'q':
        request->quiet = true;
        return 0;
    case ARGP_KEY_ARG:
        if (request->table_path)
            argp_error(state, "give one table");
        request->table_path = value;
        return 0;
    case ARGP_KEY_NO_ARGS:
        argp_error(state, "which table?");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static int verify_in_job(MPI_Comm world, void *request)
{
    struct error error;
    return verify_run(world, request, &error) || ranks_own(world) != 0 ? EXIT_SUCCESS : command_fail(&error);
}

static int run(int argc, char **argv)
{
    struct verify_request request = {.timeout_seconds = WATCHDOG_DEFAULT_TIMEOUT_SECONDS};
    argp_parse(&(struct argp){options, parse_option, "TABLE", .doc = description}, argc, argv, 0, NULL,
               &request);
    struct error error;
    int rules = 0;
    if ((request.without_job || !job_is_launched()) &&
        !verify_files(request.table_path, NULL, &rules, &error))
        return command_fail(&error);
    if (request.without_job && !request.quiet)
        printf("%s is valid: %d rules checked, none measured.\n", request.table_path, rules);
    return request.without_job ? EXIT_SUCCESS
                               : job_run(argc, argv, MPI_THREAD_SINGLE, verify_in_job, &request);
}

COMMAND(verify, 40, "check afresh that a table is still correct and fast", run);
