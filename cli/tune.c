/* tutti tune: measures the candidates and writes the decision table. */
#include "tuner/tune.h"

#include "base/file.h"
#include "base/units.h"
#include "cli/common/command.h"
#include "cli/common/option.h"
#include "job/job.h"
#include "job/ranks.h"
#include "mpi_config/native/family.h"
#include "tuner/measure/watchdog.h"

#include <argp.h>
#include <argz.h>
#include <stdlib.h>
#include <string.h>

enum {
    KEY_DATABASE = 256,
    KEY_COLLECTIVES,
    KEY_SIZES,
    KEY_NODES,
    KEY_PPN,
    KEY_BUDGET,
    KEY_MEMORY,
    KEY_TOPOLOGY,
    KEY_ROUTES,
    KEY_ADAPTER,
    KEY_PROFILE,
    KEY_NATIVE,
    KEY_CLUSTER,
    KEY_RESUME,
    KEY_REPLACE_EDITS,
    KEY_DRY_RUN,
    KEY_TIMEOUT,
};

enum { MOST_NODES = 1 << 18, MOST_PPN = 1 << 12, MOST_SIZE_BYTES = 1 << 30 };

struct arguments {
    struct tune_request request;
    bool dry_run;
};

static const struct argp_option option_list[] = {
    {NULL, 0, NULL, 0, "Files:", 1},
    {"output", 'o', "TABLE", 0,
     "The table to create or update, or a folder in which to name it (default: tutti.yaml)", 0},
    {"replace-edits", KEY_REPLACE_EDITS, NULL, 0, "Let the results replace rules that were edited by hand",
     0},
    {"db", KEY_DATABASE, "FILE", 0, "The database to add the results to (default: " DATABASE_DEFAULT_PATH ")",
     0},
    {"cluster", KEY_CLUSTER, "NAME", 0,
     "The cluster's name there (default: the table's, Slurm's, or the host's without its number)", 0},
    {"topology", KEY_TOPOLOGY, "FILE", 0, "The fabric, in any format that 'tutti probe' reads", 0},
    {"routes", KEY_ROUTES, "FILE", 0, "Its forwarding tables", 0},
    {"adapter", KEY_ADAPTER, "NAME[:PORT]", 0,
     "Read the live subnet through this adapter (default: the first active)", 0},
    {NULL, 0, NULL, 0, "What to measure:", 2},
    {"collectives", KEY_COLLECTIVES, "A,B", 0, "These collectives (default: all)", 0},
    {"sizes", KEY_SIZES, "MIN:MAX", 0, "These message sizes (default: 8:4MiB)", 0},
    {"nodes", KEY_NODES, "1,2,4", 0,
     "These node counts (default: the job's, a quarter of that, and so on to 1)", 0},
    {"ppn", KEY_PPN, "1,8", 0, "These counts of ranks a node (default: likewise)", 0},
    {"profile", KEY_PROFILE, "FILE", 0,
     "What an application spends its time on, as TUTTI_PROFILE recorded it", 0},
    {"native", KEY_NATIVE, NULL, 0, "The MPI's own algorithms too, for 'tutti export'", 0},
    {NULL, 0, NULL, 0, "Limits and control:", 3},
    {"budget", KEY_BUDGET, "TIME", 0,
     "The time to take, such as 90s, 10m or 1:00:00 (default: 45s on one node, more with GPUs; see "
     "--dry-run)",
     0},
    {"memory", KEY_MEMORY, "SIZE", 0,
     "The most that the table may use a rank, scratch included (default: the table's cap, or 16MiB plus "
     "scratch)",
     0},
    {"timeout", KEY_TIMEOUT, "TIME", 0, "How much too long a call must take to count as hung (default: 60s)",
     0},
    {"resume", KEY_RESUME, NULL, 0, "Continue the latest run, or the latest with these options", 0},
    {"dry-run", KEY_DRY_RUN, NULL, 0,
     "Show the plan and its expected time; with --nodes and --ppn this needs no job", 0},
    {0},
};

static const char description[] =
    "Races every algorithm against the MPI's own collectives in the job that it is started in, stores the "
    "measurements, and updates the table at the shapes and sizes that it measured. Hand edits and comments "
    "stay, "
    "and 'tutti restore' brings back any earlier table. Started bare, it runs on the local cores.\v"
    "Examples:\n"
    "  tutti tune -o node.yaml\n"
    "  srun -N 16 tutti tune -o tables/ --db site.db --budget 20m\n"
    "  tutti tune --collectives alltoall,allreduce --sizes 1K:1M\n"
    "  tutti tune --nodes 4,64 --ppn 1,32 --dry-run";

static bool parse_collectives(char *list, collective_set *collectives, struct error *error)
{
    for (const char *name; (name = strtok_r(list, ", ", &list));) {
        enum collective collective;
        if (!collective_parse(name, &collective))
            return error_set(error, "no collective '%s'; 'tutti algorithms' lists them", name);
        *collectives |= collective_bit(collective);
    }
    return *collectives || error_set(error, "name at least one collective");
}

static bool parse_counts(char *list, long most, struct count_list *counts, struct error *error)
{
    for (const char *text; (text = strtok_r(list, ", ", &list));) {
        long value;
        if (!units_parse_count(text, 1, most, &value, error))
            return false;
        if (counts->count == SCOPE_COUNT_CAPACITY)
            return error_set(error, "give at most %d counts in one run", SCOPE_COUNT_CAPACITY);
        counts->values[counts->count++] = (int)value;
    }
    return counts->count || error_set(error, "give at least one count");
}

static bool parse_sizes(char *text, struct size_range *sizes, struct error *error)
{
    const char *least = strsep(&text, ":"), *most = text ? text : least;
    if (!units_parse_bytes(least, &sizes->least_bytes, error) ||
        !units_parse_bytes(most, &sizes->most_bytes, error))
        return false;
    if (sizes->least_bytes > sizes->most_bytes || sizes->most_bytes == 0 ||
        sizes->most_bytes > MOST_SIZE_BYTES)
        return error_set(error, "give MIN:MAX with MIN no larger than MAX, and MAX from 1B to 1GiB");
    return true;
}

/* `value` is a copy, which may be cut up. */
static bool parse_scope_option(int key, char *value, struct tune_options *options, struct error *error)
{
    switch (key) {
    case KEY_COLLECTIVES:
        return parse_collectives(value, &options->collectives, error) || error_prefix(error, "--collectives");
    case KEY_SIZES:
        return parse_sizes(value, &options->sizes, error) || error_prefix(error, "--sizes");
    case KEY_NODES:
        return parse_counts(value, MOST_NODES, &options->nodes, error) || error_prefix(error, "--nodes");
    case KEY_PPN:
        return parse_counts(value, MOST_PPN, &options->ppn, error) || error_prefix(error, "--ppn");
    default:
        return (units_parse_bytes(value, &options->memory_bytes, error) &&
                (options->memory_bytes || error_set(error, "give a size above zero"))) ||
               error_prefix(error, "--memory");
    }
}

static void check_arguments(const struct tune_request *request, struct argp_state *state)
{
    if (request->probe.routes_path && !request->probe.topology_path)
        argp_error(state, "--routes needs the --topology that they belong to");
    if (request->probe.adapter && request->probe.topology_path)
        argp_error(state, "give --adapter for the live subnet or --topology for a saved one, not both");
    const char *const others[] = {request->database_path, request->profile_path, request->probe.topology_path,
                                  request->probe.routes_path};
    for (size_t index = 0; index < sizeof others / sizeof *others; index++)
        if (others[index] && (strcmp(others[index], request->table_path) == 0 ||
                              file_same(others[index], request->table_path)))
            argp_error(state, "the table would overwrite %s", others[index]);
    if (request->cluster_name &&
        (!*request->cluster_name || strlen(request->cluster_name) >= TABLE_NAME_CAPACITY))
        argp_error(state, "--cluster: give a name of 1 to %d bytes", TABLE_NAME_CAPACITY - 1);
}

static error_t parse_option(int key, char *value, struct argp_state *state)
{
    struct arguments *arguments = state->input;
    struct tune_request *request = &arguments->request;
    struct error error;
    switch (key) {
    case 'o':
        request->table_path = value;
        return 0;
    case KEY_DATABASE:
        request->database_path = value;
        return 0;
    case KEY_CLUSTER:
        request->cluster_name = value;
        return 0;
    case KEY_TOPOLOGY:
        option_one_file(state, "--topology", value, &request->probe.topology_path);
        return 0;
    case KEY_ADAPTER:
        request->probe.adapter = value;
        return 0;
    case KEY_ROUTES:
        option_one_file(state, "--routes", value, &request->probe.routes_path);
        return 0;
    case KEY_PROFILE:
        option_one_file(state, "--profile", value, &request->profile_path);
        return 0;
    case KEY_NATIVE:
        request->options.native = true;
        return 0;
    case KEY_RESUME:
        request->resume = true;
        return 0;
    case KEY_REPLACE_EDITS:
        request->replaces_edits = true;
        return 0;
    case KEY_DRY_RUN:
        arguments->dry_run = true;
        return 0;
    case KEY_BUDGET:
        request->options.budget_seconds = option_seconds(state, "--budget", value);
        return 0;
    case KEY_TIMEOUT:
        request->timeout_seconds = option_seconds(state, "--timeout", value);
        return 0;
    case KEY_COLLECTIVES:
    case KEY_SIZES:
    case KEY_NODES:
    case KEY_PPN:
    case KEY_MEMORY:
        if (!parse_scope_option(key, strdupa(value), &request->options, &error))
            argp_error(state, "%s", error.message);
        return 0;
    case ARGP_KEY_END:
        if (arguments->dry_run && request->resume)
            argp_error(state, "--dry-run shows only a new run's plan; leave out --resume");
        check_arguments(request, state);
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static int tune_in_job(MPI_Comm world, void *context)
{
    const struct arguments *arguments = context;
    const bool is_root = ranks_own(world) == 0;
    struct error error;
    bool ok;
    if (arguments->dry_run) {
        struct job_shape job = job_shape_create(world);
        ok = !is_root || tune_print_plan(&job, &arguments->request, &error);
        job_shape_destroy(&job);
    } else {
        ok = tune_run(world, &arguments->request, &error);
    }
    return ok || !is_root ? EXIT_SUCCESS : command_fail(&error);
}

static int largest(const struct count_list *counts, int otherwise)
{
    int most = counts->count ? 0 : otherwise;
    for (int index = 0; index < counts->count; index++)
        most = counts->values[index] > most ? counts->values[index] : most;
    return most;
}

/* Plans for the job that the options ask for, on nodes like this one. */
static int plan_without_job(const struct tune_request *request)
{
    struct job_shape job = job_shape_for_planning((struct shape){
        largest(&request->options.nodes, 1), largest(&request->options.ppn, job_prepare_local())});
    struct error error;
    const bool ok = tune_print_plan(&job, request, &error);
    job_shape_destroy(&job);
    return ok ? EXIT_SUCCESS : command_fail(&error);
}

static int run(int argc, char **argv)
{
    struct arguments arguments = {.request = {.table_path = "tutti.yaml",
                                              .database_path = DATABASE_DEFAULT_PATH,
                                              .timeout_seconds = WATCHDOG_DEFAULT_TIMEOUT_SECONDS,
                                              .native_family = &native_family}};
    argp_parse(&(struct argp){.options = option_list, .parser = parse_option, .doc = description}, argc, argv,
               0, NULL, &arguments);
    if (arguments.dry_run && !job_is_launched())
        return plan_without_job(&arguments.request);

    char *typed = NULL;
    size_t length;
    if (argz_create(argv + 1, &typed, &length) == 0)
        argz_stringify(typed, length, ' ');
    arguments.request.arguments = typed;
    if (arguments.request.options.native)
        native_before_init();
    const int status = job_run(argc, argv, MPI_THREAD_SINGLE, tune_in_job, &arguments);
    free(typed);
    return status;
}

COMMAND(tune, 20, "find the fastest algorithms and write the decision table", run);
