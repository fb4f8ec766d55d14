#include "base/file.h"
#include "cli/common/command.h"
#include "cli/common/launching.h"
#include "cli/output/export_summary.h"
#include "db/runs.h"
#include "job/job.h"
#include "job/ranks.h"
#include "mpi_config/export/check.h"
#include "mpi_config/export/files.h"
#include "tuner/output/destination.h"
#include "tuner/output/publish.h"

#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

/* A local check may have this many ranks even on fewer cores. */
enum { CROWDED_RANK_LIMIT = 8, PATH_CAPACITY = PATH_MAX + 32 };

struct options {
    struct launching launching;
    const char *format, *output;
    struct cluster_selection selection;
    const struct native_library *library; /* NULL for Tutti's own table */
    bool replaces_edits, is_worker;
};

enum { FORMAT = 256, CLUSTER, MPI, CPU, REPLACE_EDITS, WORKER };

static const struct argp_option option_list[] = {
    {"format", FORMAT, "FORMAT", 0, "mpich, openmpi, or yaml for Tutti's own table", 0},
    {"output", 'o', "DIR", 0, "The folder to write to. For yaml, a name that ends in .yaml is the file", 0},
    {"cluster", CLUSTER, "NAME", 0, "Which cluster's results, if the database has several", 0},
    {"mpi", MPI, "TEXT", 0, "Those of the MPI whose name has TEXT in it (default: the one tuned last)", 0},
    {"cpu", CPU, "TEXT", 0, "Those of the processor whose name has TEXT in it (default: likewise)", 0},
    {"replace-edits", REPLACE_EDITS, NULL, 0, "For yaml: also replace rules that were edited by hand", 0},
    {"worker", WORKER, NULL, OPTION_HIDDEN, NULL, 0},
    {0},
};

static const char help[] =
    "Writes the MPI library's own selection file, from the results of 'tutti tune --native', and a "
    "DIR/env.sh "
    "that switches it on. Jobs then need no preload. Only choices that are safe for every legal call are "
    "written, and only after they have passed a real run. With --format yaml, rebuilds Tutti's table "
    "instead.\v"
    "Examples:\n"
    "  tutti tune --native --db site.db\n"
    "  tutti export --format mpich --db site.db -o rules\n"
    "  . rules/env.sh && mpiexec -n 64 ./application\n"
    "  tutti export --format openmpi -o rules --launcher 'srun -N4 -n128'\n"
    "  tutti export --format yaml --db site.db -o site.yaml";

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    struct options *options = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &options->launching;
        break;
    case FORMAT:
        options->format = text;
        options->library = !strcasecmp(text, native_mpich.name)     ? &native_mpich
                           : !strcasecmp(text, native_openmpi.name) ? &native_openmpi
                                                                    : NULL;
        if (!options->library && strcasecmp(text, "yaml") != 0)
            argp_error(state, "unknown format '%s'; use mpich, openmpi or yaml", text);
        break;
    case 'o':
        options->output = text;
        break;
    case CLUSTER:
        options->selection.name = text;
        break;
    case MPI:
        options->selection.mpi = text;
        break;
    case CPU:
        options->selection.cpu = text;
        break;
    case REPLACE_EDITS:
        options->replaces_edits = true;
        break;
    case WORKER:
        options->is_worker = true;
        break;
    case ARGP_KEY_END:
        if (!options->is_worker && (!options->format || !options->output))
            argp_error(state, "give --format and -o");
        break;
    default:
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

/* The result is the number of rules that passed, or what went wrong. */
static int work(MPI_Comm world, void *context)
{
    const struct options *options = context;
    const bool leads = ranks_own(world) == 0;
    struct ruleset ruleset = {0};
    struct table_cluster cluster;
    struct error error;
    struct database *database =
        leads ? database_open(options->launching.database_path, DATABASE_READ, &error) : NULL;
    const bool loaded = database && ruleset_load(database, &options->selection, &cluster, &ruleset, &error);
    database_close(database);
    size_t checked = 0;
    const bool passed =
        ranks_agree(world, loaded || !leads, &error) && export_check(world, &ruleset, &checked, &error);
    if (leads && passed)
        printf(LAUNCH_RESULT_PREFIX "%zu\n", checked);
    else if (leads)
        printf(LAUNCH_RESULT_PREFIX " %s\n", error.message);
    fflush(stdout);
    ruleset_free(&ruleset);
    launcher_expire_soon(options->launching.timeout_seconds);
    return EXIT_SUCCESS;
}

/* The largest one-node shape with rules that this machine can hold. */
static int local_check_ranks(const struct ruleset *ruleset, int cores)
{
    int ranks = 2;
    for (const struct export_rule *rule = ruleset->rules; rule < ruleset->rules + ruleset->count; rule++)
        if (rule->shape.nodes == 1 && rule->shape.ppn > ranks &&
            (rule->shape.ppn <= cores || rule->shape.ppn <= CROWDED_RANK_LIMIT))
            ranks = rule->shape.ppn;
    return ranks;
}

static bool launch_check(const struct options *options, const struct ruleset *ruleset,
                         const struct table_cluster *cluster, const char *folder, size_t *checked,
                         struct error *error)
{
    struct launcher launcher;
    if (!launching_open(&options->launching, &launcher, error))
        return false;
    char script[PATH_CAPACITY + 8], database[PATH_MAX], timeout[32];
    snprintf(script, sizeof script, "%s/env.sh", folder);
    snprintf(timeout, sizeof timeout, "%.0f", ceil(launcher.timeout_seconds));
    if (!realpath(options->launching.database_path, database))
        snprintf(database, sizeof database, "%s", options->launching.database_path);
    const char *const program[] = {"sh",
                                   "-c",
                                   ". \"$0\" && exec \"$@\"",
                                   script,
                                   launcher.tool,
                                   "export",
                                   "--worker",
                                   "--db",
                                   database,
                                   "--cluster",
                                   cluster->name,
                                   "--timeout",
                                   timeout,
                                   options->selection.cpu ? "--cpu" : NULL,
                                   options->selection.cpu,
                                   NULL};
    const int ranks = launcher.local_ranks ? local_check_ranks(ruleset, launcher.local_ranks) : 0;
    struct launch launch;
    const bool launched = launcher_run(&launcher, ranks, program, &launch, error);
    launcher_close(&launcher);
    if (!launched)
        return false;
    char *end;
    *checked = strtoul(launch.result, &end, 10);
    if (end != launch.result && *end == '\n' && launch.result[0] != ' ')
        return true;
    launch.result[strcspn(launch.result, "\n")] = '\0';
    return error_set(error, "the rules failed their check, so nothing was written: %s",
                     launch.result[0]               ? launch.result + 1
                     : launch.status == LAUNCH_HUNG ? "the job did not end within --timeout"
                     : launch.complaint[0]          ? launch.complaint
                                                    : "the job ended without a result");
}

/* The rules are tried from a folder of their own, since running jobs may be reading the old ones. */
static bool try_out(const struct options *options, const struct ruleset *ruleset,
                    const struct table_cluster *cluster, const char *folder, size_t *checked,
                    struct error *error)
{
    char path[PATH_CAPACITY];
    if (!export_can_save(ruleset, cluster, folder, error))
        return false;
    snprintf(path, sizeof path, "%s/.check-XXXXXX", folder);
    if (!mkdtemp(path))
        return error_set(error, "%s: cannot write there: %s", folder, strerror(errno));
    const bool passed = export_save(ruleset, cluster, path, true, error) &&
                        launch_check(options, ruleset, cluster, path, checked, error);
    export_remove(path);
    return passed;
}

static bool export_rules(const struct options *options, struct database *database, struct error *error)
{
    struct ruleset ruleset;
    struct table_cluster cluster;
    if (!ruleset_load(database, &options->selection, &cluster, &ruleset, error))
        return false;
    size_t checked = 0;
    char *folder = file_make_folder(options->output, error);
    const bool done = folder && try_out(options, &ruleset, &cluster, folder, &checked, error) &&
                      export_save(&ruleset, &cluster, folder, false, error);
    if (done) {
        printf("For %s with %s on %s:\n", cluster.name, cluster.mpi, cluster.cpu);
        export_summary_print(&ruleset, database, &cluster);
        printf("A real run confirmed %zu of %zu rules.%s\nTo switch them on, source %s/env.sh before the "
               "launcher.\n",
               checked, ruleset.count,
               checked < ruleset.count ? " The others need a larger job: give --launcher." : "", folder);
    }
    free(folder);
    ruleset_free(&ruleset);
    return done;
}

static bool names_a_file(const char *output)
{
    struct stat status;
    if (stat(output, &status) == 0)
        return !S_ISDIR(status.st_mode);
    const char *suffix = strrchr(output, '.');
    return suffix && (!strcasecmp(suffix, ".yaml") || !strcasecmp(suffix, ".yml"));
}

/* In a folder that has no table for the cluster, the first table is called table.yaml. */
static bool find_table(const char *output, struct table_cluster *cluster, struct destination *destination,
                       struct error *error)
{
    if (names_a_file(output))
        return destination_find(output, cluster, true, destination, error);
    char *folder = file_make_folder(output, error), plain[PATH_CAPACITY];
    bool found = folder && destination_find(folder, cluster, true, destination, error);
    snprintf(plain, sizeof plain, "%s/table.yaml", found ? folder : "");
    if (found && !destination->exists && !destination->parent_path && access(plain, F_OK) != 0) {
        destination_free(destination);
        found = destination_find(plain, cluster, true, destination, error);
    }
    free(folder);
    return found;
}

static bool export_table(const struct options *options, struct database *database, struct error *error)
{
    struct table_cluster cluster;
    struct destination destination = {0};
    char *report = NULL;
    const bool done = runs_find_cluster(database, &options->selection, &cluster, error) &&
                      find_table(options->output, &cluster, &destination, error) &&
                      publish_table(&(struct publication){database, &cluster, destination.path,
                                                          .replaces_edits = options->replaces_edits,
                                                          .parent_path = destination.parent_path},
                                    &report, error);
    if (done)
        fprintf(stderr, "%sWrote %s, for %s with %s on %s\n", report + (*report == '\n'), destination.path,
                cluster.name, cluster.mpi, cluster.cpu);
    free(report);
    destination_free(&destination);
    return done;
}

static bool can_export_rules(const struct options *options, struct error *error)
{
    const char *title = options->library->title, *path = options->launching.database_path;
    if (options->library != native_library_in_use())
        return error_set(error,
                         "this command has loaded %s, and can neither measure nor check rules for %s. Set "
                         "TUTTI_MPI=%s, for "
                         "'tutti tune --native' too",
                         native_library_in_use()->title, title, options->library->name);
    if (access(path, F_OK) != 0)
        return error_set(error, "%s: %s; get measurements with 'tutti tune --native --db %s'", path,
                         strerror(errno), path);
    return true;
}

static int run(int argc, char **argv)
{
    struct options options = {0};
    const struct argp parser = {option_list, parse_option, .doc = help, .children = launching_options};
    argp_parse(&parser, argc, argv, 0, NULL, &options);
    if (options.is_worker) {
        launcher_expire_after(options.launching.timeout_seconds);
        return job_run(argc, argv, MPI_THREAD_SINGLE, work, &options);
    }
    struct error error;
    if (options.library && !can_export_rules(&options, &error))
        return command_fail(&error);
    struct database *database = database_open(options.launching.database_path, DATABASE_READ, &error);
    const bool done = database && (options.library ? export_rules : export_table)(&options, database, &error);
    database_close(database);
    return done ? EXIT_SUCCESS : command_fail(&error);
}

COMMAND(export, 85, "write rules for the MPI's own algorithms, which need no preload", run);
