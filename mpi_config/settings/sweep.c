#include "mpi_config/settings/sweep.h"

#include "db/runs.h"
#include "mpi_config/settings/transports.h"
#include "mpi_config/settings/worker.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    FRESH_PAIRS = 5,                 /* chance alone wins them all once in 32 times */
    FALLBACK_PROJECTED_RANKS = 4096, /* where no probe has seen a cluster larger than the jobs */
};

static bool store(const struct settings_sweep *sweep, const struct setting_trial *trial,
                  struct setting_record record, struct error *error)
{
    char *environment = NULL;
    size_t length;
    FILE *stream = open_memstream(&environment, &length);
    if (!stream)
        return error_set(error, "out of memory");
    for (size_t index = 0; index < trial->setting->assignment_count; index++)
        fprintf(stream, "%s%s", index ? "\n" : "", trial->setting->assignments[index]);
    fclose(stream);
    record.setting = trial->setting->name;
    record.kind = trial->setting->kind;
    record.environment = environment;
    const bool stored = settings_store(sweep->database, sweep->run, &record, error);
    free(environment);
    return stored;
}

/* The variables are set by env(1) behind the launcher, since launchers differ in what they pass on. It would
 * take a program whose path holds "=" for one more, so it starts a shell that becomes the program. */
static bool launch_worker(const struct settings_sweep *sweep, const struct setting *setting,
                          enum worker_task task, int ranks, struct launch *launch, struct error *error)
{
    char worker[32], timeout[48];
    snprintf(worker, sizeof worker, "--worker=%s", worker_task_name(task));
    snprintf(timeout, sizeof timeout, "--timeout=%.0f", ceil(sweep->launcher->timeout_seconds));
    const char *const command[] = {"/bin/sh", "-c",   "exec \"$0\" \"$@\"", sweep->launcher->tool, "settings",
                                   worker,    timeout};
    const char *words[2 * SETTING_VARIABLE_LIMIT + 2 + sizeof command / sizeof *command] = {"env"};
    const size_t assignment_bytes = setting->assignment_count * sizeof *words;
    char *end = mempcpy(words + 1, setting->assignments, assignment_bytes);
    end = mempcpy(end, command, sizeof command);
    memcpy(end, setting->assignments, assignment_bytes);
    return launcher_run(sweep->launcher, ranks, words, launch, error);
}

struct attempt {
    enum trial_status status;
    char detail[sizeof((struct setting_trial *)0)->detail];
    bool has_figures;
    double figures[FIGURE_COUNT];
};

static void interpret(const struct launch *launch, struct attempt *attempt)
{
    *attempt = (struct attempt){.status = TRIAL_OK};
    attempt->has_figures = worker_parse(launch->result, attempt->figures);
    if (launch->status == LAUNCH_HUNG) {
        attempt->status = TRIAL_HUNG;
        snprintf(attempt->detail, sizeof attempt->detail, "%s",
                 attempt->has_figures ? "it measured, but never left MPI_Finalize"
                                      : "stopped at the time-out");
    } else if (launch->lacks_something) {
        attempt->status = TRIAL_UNAVAILABLE;
        attempt->has_figures = worker_parse("", attempt->figures);
    } else if (launch->status == LAUNCH_CRASHED || !attempt->has_figures) {
        attempt->status = TRIAL_CRASHED;
    }
    if (attempt->status != TRIAL_OK && !attempt->detail[0])
        snprintf(attempt->detail, sizeof attempt->detail, "%s",
                 launch->complaint[0] ? launch->complaint : "it ended without a result or a message");
}

static bool start_run(struct settings_sweep *sweep, const struct attempt *first, struct error *error)
{
    if (!first->has_figures)
        return error_set(error, "a job with the default settings %s (%s); check --launcher and --timeout",
                         trial_status_name(first->status), first->detail);
    sweep->nodes = (int)first->figures[FIGURE_NODES];
    sweep->ranks = (int)first->figures[FIGURE_RANKS];
    const struct run_description description = {&sweep->cluster, "settings", .nodes = sweep->nodes,
                                                .ranks = sweep->ranks};
    return runs_start(sweep->database, &description, &sweep->run, error);
}

/* One launch, which is then added to the trial and stored. `ranks` is 0 for the usual job size. */
static bool try(struct settings_sweep *sweep, struct setting_trial *trial, enum worker_task task, int ranks,
                struct attempt *attempt, struct error *error)
{
    struct launch launch;
    if (!launch_worker(sweep, trial->setting, task, ranks, &launch, error))
        return false;
    if (!sweep->run)
        sweep->default_lacks_something = launch.lacks_something;
    launch.lacks_something &= trial != sweep->trials && !sweep->default_lacks_something;
    interpret(&launch, attempt);
    if (!sweep->run && !start_run(sweep, attempt, error))
        return false;
    if (attempt->has_figures)
        memcpy(trial->launches[trial->launch_count++], attempt->figures, sizeof attempt->figures);
    if (attempt->status != TRIAL_OK)
        fprintf(stderr, "  %s, %s: %s (%s)\n", trial->setting->name, worker_task_name(task),
                trial_status_name(attempt->status), attempt->detail);
    if (trial->status == TRIAL_OK) {
        trial->status = attempt->status;
        memcpy(trial->detail, attempt->detail, sizeof trial->detail);
    }
    const struct setting_record record = {.workload = worker_task_name(task),
                                          .status = trial_status_name(attempt->status),
                                          .detail = attempt->detail,
                                          .figures = attempt->figures};
    return store(sweep, trial, record, error);
}

/* The default goes on whatever happens to it, since everything is compared with it. */
static bool is_running(const struct settings_sweep *sweep, const struct setting_trial *trial)
{
    return trial == sweep->trials || trial->status == TRIAL_OK;
}

/* Each round starts further along the list, so that no setting always follows the same one in time. */
static bool search(struct settings_sweep *sweep, struct error *error)
{
    const size_t count = sweep->settings->count;
    struct attempt attempt;
    for (int round = 0; round < sweep->repeats; round++) {
        fprintf(stderr, "Round %d of %d\n", round + 1, sweep->repeats);
        for (size_t turn = 0; turn < count; turn++) {
            struct setting_trial *trial = &sweep->trials[(turn + round * count / sweep->repeats) % count];
            if (is_running(sweep, trial) && !try(sweep, trial, WORKER_TASK_SPEED, 0, &attempt, error))
                return false;
            if (is_running(sweep, trial) && setting_concerns_threads(trial->setting) &&
                !try(sweep, trial, WORKER_TASK_THREADS, 0, &attempt, error))
                return false;
        }
    }
    return true;
}

/* Fractions of the job. A small local machine gets multiples instead, which can share its cores. */
static void choose_sizes(struct settings_sweep *sweep)
{
    const int ranks = sweep->ranks;
    if (ranks < 8 && sweep->launcher->local_ranks) {
        for (int size = 2; size <= 8; size *= 2)
            sweep->sizes[sweep->size_count++] = size;
        return;
    }
    for (int size = ranks / 4 < 2 ? ranks / 2 : ranks / 4; size >= 2 && size <= ranks / 2; size *= 2)
        sweep->sizes[sweep->size_count++] = size;
}

static bool measure_growth(struct settings_sweep *sweep, int ranks, struct error *error)
{
    struct setting_trial *base = sweep->trials;
    const enum trial_status status = base->status;
    struct attempt attempt;
    fprintf(stderr, "Memory at %d ranks\n", ranks);
    if (!try(sweep, base, WORKER_TASK_MEMORY, ranks, &attempt, error))
        return false;
    if (!attempt.has_figures) { /* the launcher cannot do this size, which is no setting's fault */
        base->status = status;
        return true;
    }
    for (struct setting_trial *trial = base + 1; trial < base + sweep->settings->count; trial++)
        if (is_running(sweep, trial) && !try(sweep, trial, WORKER_TASK_MEMORY, ranks, &attempt, error))
            return false;
    return true;
}

static double median_cost(const struct settings_sweep *sweep, const struct setting_trial *trial)
{
    double figures[FIGURE_COUNT];
    trial_medians(trial, sweep->ranks, figures);
    return goal_cost(sweep->goal, figures);
}

static struct setting_trial *find_challenger(const struct settings_sweep *sweep)
{
    struct setting_trial *best = NULL;
    double best_cost = median_cost(sweep, sweep->trials) / TRIAL_WORTHWHILE_GAIN;
    for (struct setting_trial *trial = sweep->trials + 1; trial < sweep->trials + sweep->settings->count;
         trial++) {
        const double cost = median_cost(sweep, trial);
        if (trial->status == TRIAL_OK && cost < best_cost) {
            best = trial;
            best_cost = cost;
        }
    }
    return best;
}

/* The best of many looks better than it is, so it has to win again on launches of its own. */
static bool confirm(struct settings_sweep *sweep, struct setting_trial *challenger, struct error *error)
{
    static const enum worker_task tasks[GOAL_COUNT] = {WORKER_TASK_SPEED, WORKER_TASK_MEMORY,
                                                       WORKER_TASK_THREADS};
    const int pairs = sweep->repeats > FRESH_PAIRS ? sweep->repeats : FRESH_PAIRS;
    double gains[TRIAL_REPEAT_LIMIT];
    fprintf(stderr, "Confirming %s on fresh launches\n", challenger->setting->name);
    /* The search ran the list as given, since the MPI's warnings are what shows that a transport is missing.
     */
    if (!transports_keep_gpus(challenger->setting, &sweep->as_written, error))
        return false;
    challenger->setting = &sweep->as_written;
    sweep->challenger = challenger;
    for (int pair = 0; pair < pairs; pair++) {
        struct attempt attempts[2];
        for (int turn = 0; turn < 2; turn++) {
            const int side = (pair + turn) % 2;
            if (!try(sweep, side ? challenger : sweep->trials, tasks[sweep->goal], 0, &attempts[side], error))
                return false;
        }
        gains[pair] =
            goal_cost(sweep->goal, attempts[0].figures) / goal_cost(sweep->goal, attempts[1].figures);
        if (challenger->status != TRIAL_OK || isnan(gains[pair]))
            return true;
    }
    if (trial_gains_are_real(gains, (size_t)pairs, &sweep->fresh_gain))
        sweep->recommended = challenger;
    return true;
}

static bool store_medians(const struct settings_sweep *sweep, const struct setting_trial *trial, int ranks,
                          struct error *error)
{
    double figures[FIGURE_COUNT];
    trial_medians(trial, ranks, figures);
    const bool is_usual = ranks == sweep->ranks;
    const struct setting_record record = {
        .workload = "median",
        .status = trial_status_name(is_usual ? trial->status : TRIAL_OK),
        .detail = is_usual && trial->status != TRIAL_OK ? trial->detail : "",
        .recommended_for = is_usual && trial == sweep->recommended ? goal_name(sweep->goal) : NULL,
        .figures = figures};
    return store(sweep, trial, record, error);
}

static bool store_summary(const struct settings_sweep *sweep, const struct setting_trial *trial,
                          struct error *error)
{
    bool stored = store_medians(sweep, trial, sweep->ranks, error);
    for (int ranks = 0; stored && (ranks = trial_next_size(trial, ranks));)
        stored = ranks == sweep->ranks || store_medians(sweep, trial, ranks, error);
    struct memory_fit fit = {.ranks = sweep->projected_ranks};
    return stored && (!trial_fit_memory(trial, &fit) ||
                      settings_store_fit(sweep->database, sweep->run, trial->setting->name, &fit, error));
}

bool settings_sweep_run(struct settings_sweep *sweep, struct error *error)
{
    sweep->recommended = sweep->trials = reallocarray(NULL, sweep->settings->count, sizeof *sweep->trials);
    if (!sweep->trials)
        return error_set(error, "out of memory");
    for (size_t index = 0; index < sweep->settings->count; index++)
        sweep->trials[index] = (struct setting_trial){.setting = &sweep->settings->items[index]};
    if (!search(sweep, error))
        return false;

    if (sweep->size_count == 0)
        choose_sizes(sweep);
    for (int index = 0; index < sweep->size_count; index++)
        if (sweep->sizes[index] != sweep->ranks && !measure_growth(sweep, sweep->sizes[index], error))
            return false;
    if (!sweep->projected_ranks) {
        const int cores = settings_cluster_cores(sweep->database, sweep->cluster.name);
        sweep->projected_ranks = cores > sweep->ranks && cores > 8 ? cores : FALLBACK_PROJECTED_RANKS;
    }

    sweep->fresh_gain = NAN;
    struct setting_trial *challenger = find_challenger(sweep);
    if (challenger && !confirm(sweep, challenger, error))
        return false;
    for (size_t index = 0; index < sweep->settings->count; index++)
        if (!store_summary(sweep, &sweep->trials[index], error))
            return false;
    return runs_finish(sweep->database, sweep->run, error);
}
