#include "base/file.h"
#include "cli/common/command.h"
#include "cli/common/launching.h"
#include "cli/common/option.h"
#include "cli/output/settings_summary.h"
#include "job/job.h"
#include "job/site.h"
#include "mpi_config/env_script.h"
#include "mpi_config/native/library.h"
#include "mpi_config/settings/transports.h"
#include "mpi_config/settings/worker.h"

#include <argp.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum { FILE_LIMIT = 16 };

struct options {
    struct launching launching;
    struct settings_sweep sweep;
    const char *output, *cluster, *only, *files[FILE_LIMIT];
    size_t file_count;
    bool list, is_worker;
    enum worker_task task;
    char **assignments;
};

enum { GOAL = 256, CANDIDATES, ONLY, LIST, REPEATS, RANKS, PROJECT, CLUSTER, WORKER };

static const struct argp_option option_list[] = {
    {"goal", GOAL, "GOAL", 0, "What to recommend for: speed (the default), memory or threads", 0},
    {"output", 'o', "DIR", 0,
     "Write DIR/env.sh (default: tutti-settings). A name that ends in .sh is the file", 0},
    {"candidates", CANDIDATES, "FILE", 0, "Also try the settings in this YAML file; may be repeated", 0},
    {"only", ONLY, "NAMES", 0, "Try only these candidates or kinds, such as transport,vcis-4", 0},
    {"list", LIST, NULL, 0, "Print the candidates and stop", 0},
    {"repeats", REPEATS, "N", 0, "Launches of each setting (default: 3)", 0},
    {"ranks", RANKS, "N,N", 0, "Job sizes for memory growth (default: three, from the job's own)", 0},
    {"project", PROJECT, "RANKS", 0, "Project memory to this job size (default: the probed cluster's cores)",
     0},
    {"cluster", CLUSTER, "NAME", 0, "The name to file the results under", 0},
    {"worker", WORKER, "ERRAND", OPTION_HIDDEN, NULL, 0},
    {0},
};

static const char help[] =
    "Tries the MPI's settings that need a new launch for each value: transports, eager limits, receive "
    "queues and channels. Shows speed against memory, memory growth and the rates of threads, and writes "
    "an env.sh for the best. Run it without a launcher: it starts its own jobs.\v"
    "Examples:\n"
    "  tutti settings --only transport\n"
    "  tutti settings --launcher 'srun -N4 --ntasks-per-node 32' --goal memory\n"
    "  tutti settings --candidates site.yaml --goal threads -o threads\n"
    "  . threads/env.sh";

static void parse_sizes(struct argp_state *state, const char *text, struct settings_sweep *sweep)
{
    sweep->size_count = 0;
    do {
        char word[32];
        const size_t length = strcspn(text, ",");
        snprintf(word, sizeof word, "%.*s", (int)length, text);
        if (sweep->size_count == TRIAL_SIZE_LIMIT)
            argp_error(state, "--ranks takes at most %d sizes", TRIAL_SIZE_LIMIT);
        else
            sweep->sizes[sweep->size_count++] = option_count(state, "--ranks", word, 2, 1 << 24);
        text += length;
    } while (*text++);
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    struct options *options = state->input;
    struct settings_sweep *sweep = &options->sweep;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &options->launching;
        break;
    case GOAL:
        for (sweep->goal = 0; sweep->goal < GOAL_COUNT; sweep->goal++)
            if (strcasecmp(text, goal_name(sweep->goal)) == 0)
                return 0;
        argp_error(state, "unknown goal '%s'; use speed, memory or threads", text);
        break;
    case 'o':
        options->output = text;
        break;
    case CANDIDATES:
        if (options->file_count == FILE_LIMIT)
            argp_error(state, "--candidates takes at most %d files", FILE_LIMIT);
        else
            options->files[options->file_count++] = text;
        break;
    case ONLY:
        options->only = text;
        break;
    case LIST:
        options->list = true;
        break;
    case REPEATS:
        sweep->repeats = option_count(state, "--repeats", text, 1, TRIAL_REPEAT_LIMIT);
        break;
    case RANKS:
        parse_sizes(state, text, sweep);
        break;
    case PROJECT:
        sweep->projected_ranks = option_count(state, "--project", text, 2, INT_MAX);
        break;
    case CLUSTER:
        options->cluster = text;
        break;
    case WORKER:
        options->is_worker = true;
        while (options->task + 1 < WORKER_TASK_COUNT && strcmp(text, worker_task_name(options->task)) != 0)
            options->task++;
        break;
    case ARGP_KEY_ARGS:
        options->assignments = state->argv + state->next;
        return options->is_worker ? 0 : ARGP_ERR_UNKNOWN;
    default:
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static int work(MPI_Comm world, void *context)
{
    const struct options *options = context;
    const bool measured = worker_run(world, options->task, options->assignments);
    launcher_expire_soon(options->launching.timeout_seconds);
    return measured ? EXIT_SUCCESS : EXIT_FAILURE;
}

static bool read_candidates(const struct options *options, struct settings *settings, struct error *error)
{
    const char *mpi = native_library_in_use()->name;
    bool read = settings_start(mpi, settings, error);
    for (size_t index = 0; read && index < options->file_count; index++)
        read = settings_load(options->files[index], mpi, settings, error);
    return read && (!options->only || settings_keep_only(settings, options->only, error));
}

static bool print_candidates(const struct settings *settings, struct error *error)
{
    for (size_t item = 1; item < settings->count; item++) {
        struct setting setting;
        const bool is_complete = transports_keep_gpus(&settings->items[item], &setting, error);
        printf("%-18s %-9s", setting.name, setting.kind);
        for (size_t index = 0; index < setting.assignment_count; index++)
            printf(" %s", setting.assignments[index]);
        putchar('\n');
        setting_free(&setting);
        if (!is_complete)
            return false;
    }
    return true;
}

static bool find_script(const char *output, const char *mpi, char path[PATH_MAX], struct error *error)
{
    const char *suffix = strrchr(output, '.');
    if (suffix && strcmp(suffix, ".sh") == 0) {
        snprintf(path, PATH_MAX, "%s", output);
    } else {
        char *folder = file_make_folder(output, error);
        if (!folder)
            return false;
        snprintf(path, PATH_MAX, "%s/env.sh", folder);
        free(folder);
    }
    return env_script_can_save(path, "settings", mpi, error);
}

static bool save_script(const struct settings_sweep *sweep, const char *path, struct error *error)
{
    const struct setting *setting = sweep->recommended->setting;
    char comment[512];
    snprintf(comment, sizeof comment, "Setting %s, chosen for %s with %s at %d ranks on %d node%s.",
             setting->name, goal_name(sweep->goal), sweep->cluster.mpi, sweep->ranks, sweep->nodes,
             sweep->nodes == 1 ? "" : "s");
    const struct env_script script = {"settings", comment, (const char *const *)setting->assignments,
                                      setting->assignment_count, NULL};
    if (!env_script_save(path, &script, error))
        return false;
    printf("Wrote %s\n", path);
    return true;
}

/* Most often an earlier env.sh has been sourced, whose gain the new one would then drop. */
static void warn_of_inherited_variables(const struct settings *settings)
{
    for (const struct setting *setting = settings->items; setting < settings->items + settings->count;
         setting++)
        for (size_t index = 0; index < setting->assignment_count; index++) {
            const char *assignment = setting->assignments[index];
            const size_t length = strcspn(assignment, "=");
            for (char **variable = environ; *variable; variable++)
                if (strncmp(*variable, assignment, length + 1) == 0) {
                    error_print("%s is already set, so it counts as the default, and env.sh will not repeat "
                                "it; unset it to compare with the MPI as it comes",
                                *variable);
                    return;
                }
        }
}

static bool run_sweep(const struct options *options, const struct settings *settings, struct error *error)
{
    struct launcher launcher;
    if (!launching_open(&options->launching, &launcher, error))
        return false;
    warn_of_inherited_variables(settings);
    struct settings_sweep sweep = options->sweep;
    sweep.settings = settings;
    sweep.launcher = &launcher;
    site_describe(options->cluster, &sweep.cluster);
    char path[PATH_MAX];
    if (find_script(options->output, sweep.cluster.mpi, path, error))
        sweep.database = database_open(options->launching.database_path, DATABASE_WRITE, error);
    bool done = sweep.database && settings_sweep_run(&sweep, error);
    if (done) {
        settings_summary_print(&sweep);
        done = save_script(&sweep, path, error);
    }
    free(sweep.trials);
    setting_free(&sweep.as_written);
    database_close(sweep.database);
    launcher_close(&launcher);
    return done;
}

static int run(int argc, char **argv)
{
    struct options options = {.sweep.repeats = 3, .output = "tutti-settings", .assignments = argv + argc};
    const struct argp parser = {option_list, parse_option, .doc = help, .children = launching_options};
    argp_parse(&parser, argc, argv, 0, NULL, &options);
    if (options.is_worker) {
        launcher_expire_after(options.launching.timeout_seconds);
        const int level = options.task == WORKER_TASK_THREADS ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE;
        return job_run(argc, argv, level, work, &options);
    }
    static struct settings settings;
    struct error error;
    const bool done =
        read_candidates(&options, &settings, &error) &&
        (options.list ? print_candidates(&settings, &error) : run_sweep(&options, &settings, &error));
    settings_free(&settings);
    return done ? EXIT_SUCCESS : command_fail(&error);
}

COMMAND(settings, 90, "try the MPI's transports, limits and channels, and write an env.sh", run);
