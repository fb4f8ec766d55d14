/* tutti bench: the speed-up that a table gives on this machine. */
#include "cli/common/command.h"
#include "cli/common/launching.h"
#include "cli/common/option.h"
#include "cli/output/bench_summary.h"
#include "job/job.h"
#include "job/ranks.h"
#include "tuner/measure/watchdog.h"
#include "tuner/tune.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define OWN_TABLE "tutti.yaml"

/* For the launch that tunes: above the default budget of any one shape. */
static const double tuning_allowance_seconds = 900;

struct options {
    struct launching launching;
    const char *table;
    double budget_seconds;
    int launches;
    bool tunes_first, is_worker;
};

enum { KEY_LAUNCHES = 256, KEY_BUDGET, KEY_WORKER };

static const struct argp_option option_list[] = {
    {"launches", KEY_LAUNCHES, "N", 0, "How many jobs to start (default: 5)", 0},
    {"budget", KEY_BUDGET, "TIME", 0, "About how long each measures (default: 3s)", 0},
    {"worker", KEY_WORKER, NULL, OPTION_HIDDEN, NULL, 0},
    {0},
};

static const char help[] =
    "Times a table against the MPI's own collectives on 91 cases, from 8B to 2MiB, and checks the results. "
    "Run bare, it "
    "starts several jobs and gives their median and range; under a launcher, it measures that one job.\v"
    "TABLE may be a folder of tables. The default is $TUTTI_TABLE, or else " OWN_TABLE
    ", which is tuned first if it is "
    "missing.\n\n"
    "Examples:\n"
    "  tutti bench\n"
    "  tutti bench tables --launcher 'srun -N4 --ntasks-per-node 32 --cpu-bind=cores'";

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    struct options *options = state->input;
    if (key == ARGP_KEY_INIT)
        state->child_inputs[0] = &options->launching;
    else if (key == KEY_LAUNCHES)
        options->launches = option_count(state, "--launches", text, 1, BENCH_LAUNCH_LIMIT);
    else if (key == KEY_BUDGET)
        options->budget_seconds = option_seconds(state, "--budget", text);
    else if (key == KEY_WORKER)
        options->is_worker = true;
    else if (key == ARGP_KEY_ARG && state->arg_num == 0)
        options->table = text;
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

/* A worker's result: the shape, the number of cases, then each case's speed-up in hundredths. */
static void print_result(const struct bench_result *result)
{
    printf(LAUNCH_RESULT_PREFIX "%d %d %d", result->shape.nodes, result->shape.ppn, result->case_count);
    for (enum collective collective = 0; collective < BENCH_COLLECTIVE_COUNT; collective++)
        for (int size = 0; size < BENCH_SIZE_COUNT; size++)
            printf(" %.0f", 100 * result->speedups[collective][size]);
    putchar('\n');
}

static bool parse_result(char *text, struct bench_result *result)
{
    result->shape.nodes = (int)strtol(text, &text, 10);
    result->shape.ppn = (int)strtol(text, &text, 10);
    result->case_count = (int)strtol(text, &text, 10);
    for (enum collective collective = 0; collective < BENCH_COLLECTIVE_COUNT; collective++)
        for (int size = 0; size < BENCH_SIZE_COUNT; size++)
            result->speedups[collective][size] = (double)strtol(text, &text, 10) / 100;
    return result->case_count && *text == '\n';
}

static bool tune_own_table(MPI_Comm world, const struct options *options, struct error *error)
{
    struct job_shape job = job_shape_create(world);
    const struct tune_request request = {
        .options = {.nodes = {1, {job.shape.nodes}}, .ppn = {1, {job.shape.ppn}}},
        .table_path = OWN_TABLE,
        .database_path = options->launching.database_path,
        .timeout_seconds = WATCHDOG_DEFAULT_TIMEOUT_SECONDS};
    job_shape_destroy(&job);
    return tune_run(world, &request, error);
}

static int measure_in_job(MPI_Comm world, void *context)
{
    const struct options *options = context;
    struct bench_result result;
    struct error error;
    int tunes_first = options->tunes_first;
    PMPI_Bcast(&tunes_first, 1, MPI_INT, 0, world);
    const bool ok = (!tunes_first || tune_own_table(world, options, &error)) &&
                    bench_run(world, options->table, options->budget_seconds, &result, &error);
    if (ranks_own(world) != 0)
        return EXIT_SUCCESS;
    if (!ok && !options->is_worker)
        return command_fail(&error);
    if (!ok)
        printf(LAUNCH_RESULT_PREFIX " %s\n", error.message);
    else if (options->is_worker)
        print_result(&result);
    else
        bench_summary_print(&result, 1);
    return EXIT_SUCCESS;
}

static bool launch_once(const struct options *options, struct launcher *launcher, bool tunes,
                        struct bench_result *result, struct error *error)
{
    char budget[32];
    snprintf(budget, sizeof budget, "%f", options->budget_seconds);
    const char *const program[] = {launcher->tool,
                                   "bench",
                                   "--worker",
                                   "--budget",
                                   budget,
                                   "--db",
                                   options->launching.database_path,
                                   "--",
                                   tunes ? NULL : options->table,
                                   NULL};
    launcher->timeout_seconds =
        options->launching.timeout_seconds + options->budget_seconds + tunes * tuning_allowance_seconds;
    struct launch launch;
    if (!launcher_run(launcher, 0, program, &launch, error))
        return false;
    if (parse_result(launch.result, result))
        return true;
    launch.result[strcspn(launch.result, "\n")] = '\0';
    return error_set(error, "%s",
                     launch.result[0]               ? launch.result + 1
                     : launch.status == LAUNCH_HUNG ? "a job did not end within --timeout"
                     : launch.complaint[0]          ? launch.complaint
                                                    : "a job ended without a result");
}

static bool launch_all(const struct options *options, struct error *error)
{
    static struct bench_result results[BENCH_LAUNCH_LIMIT];
    struct launcher launcher;
    if (!launching_open(&options->launching, &launcher, error))
        return false;
    if (options->tunes_first)
        error_print("there is no table, so this first tunes one into " OWN_TABLE
                    "; on one node that takes about a minute");
    bool ok = true;
    for (int index = 0; ok && index < options->launches; index++)
        ok = launch_once(options, &launcher, options->tunes_first && index == 0, &results[index], error);
    launcher_close(&launcher);
    if (ok)
        bench_summary_print(results, options->launches);
    return ok;
}

static int run(int argc, char **argv)
{
    struct options options = {.table = getenv("TUTTI_TABLE"), .budget_seconds = 3, .launches = 5};
    argp_parse(&(struct argp){option_list, parse_option, "[TABLE]", help, .children = launching_options},
               argc, argv, 0, NULL, &options);
    if (!options.table || !*options.table) {
        options.table = OWN_TABLE;
        options.tunes_first = access(OWN_TABLE, F_OK) != 0;
    }
    if (options.is_worker || (job_is_launched() && !options.launching.command))
        return job_run(argc, argv, MPI_THREAD_SINGLE, measure_in_job, &options);
    struct error error;
    return launch_all(&options, &error) ? EXIT_SUCCESS : command_fail(&error);
}

COMMAND(bench, 34, "measure a table's speed-up on this machine", run);
