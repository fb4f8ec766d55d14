#include "tuner/tune.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/quantity.h"
#include "db/cluster.h"
#include "db/runs.h"
#include "job/ranks.h"
#include "job/site.h"
#include "probe/formats/load.h"
#include "table/folder.h"
#include "table/history.h"
#include "tuner/candidates/device.h"
#include "tuner/measure/mpi_sampler.h"
#include "tuner/measure/watchdog.h"
#include "tuner/measure/workload.h"
#include "tuner/output/destination.h"
#include "tuner/output/publish.h"
#include "tuner/output/rules.h"
#include "tuner/output/summary.h"
#include "tuner/search/sweep.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { FAMILY_CAPACITY = 5 };

static const double measuring_part =
    0.95; /* of the budget: the rest is for starting up and for races that overrun */

static const double least_measuring_part = 0.5; /* even if the probe has used the budget up */

struct tuning {
    const struct tune_request *request;
    struct job_shape job;
    struct scope scope;
    bool has_gpus; /* on every rank */
    int64_t run;
    char *fabric_text;
    struct fabric *fabric;

    /* Only on rank 0. */
    struct database *database;
    struct table_cluster cluster;
    struct destination destination;
    bool was_complete; /* --resume found nothing left to measure */
    bool sets_cap;     /* the run was given --memory, now or before it was interrupted */
    struct profile profile;
    struct sweep_request sweep;
};

static bool load_profile(const struct tune_request *request, struct profile *storage,
                         const struct profile **profile, struct error *error)
{
    *profile = request->profile_path ? storage : NULL;
    return !*profile || profile_load(request->profile_path, storage, error);
}

/* The run keeps its budget and its profile, unless the request has others. */
static bool adopt_run(struct tuning *tuning, const struct run_record *record, struct error *error)
{
    const double requested_seconds = tuning->request->options.budget_seconds;
    if (!scope_parse(record->plan, requested_seconds ? requested_seconds : record->budget_seconds,
                     &tuning->job, &tuning->scope, error))
        return false;
    if (tuning->sweep.profile || !record->profile)
        return true;
    tuning->sweep.profile = &tuning->profile;
    return profile_parse(record->profile, "its profile", &tuning->profile, error);
}

/* argp takes any abbreviation, and no other option starts with an m. */
static bool has_memory_option(const char *arguments)
{
    return strncmp(arguments, "--m", strlen("--m")) == 0 || strstr(arguments, " --m");
}

/* A bare --resume takes the plan of the latest run; with options, it looks for a run that had the same. */
static bool find_run_to_resume(struct tuning *tuning, struct error *error)
{
    const struct tune_request *request = tuning->request;
    char *plan =
        scope_is_specified(&request->options) || request->profile_path ? scope_format(&tuning->scope) : NULL;
    struct run_record record;
    bool ok = runs_find_latest(tuning->database, &tuning->cluster, plan, &record, error);
    if (ok && record.id && !adopt_run(tuning, &record, error))
        ok = error_prefix(error, "run %" PRId64, record.id);
    if (ok && record.id)
        error_print(record.finished ? "run %" PRId64 " is complete already" : "resuming run %" PRId64,
                    record.id);
    else if (ok)
        error_print("%s has no such run to resume, so this is a new one", request->database_path);
    /* A folder of tables prefers the latest, and old results must not pass for today's. */
    if (record.finished)
        memcpy(tuning->cluster.tuned, record.tuned, sizeof record.tuned);
    tuning->was_complete = record.finished;
    tuning->sets_cap |= !record.finished && record.arguments && has_memory_option(record.arguments);
    tuning->run = record.id;
    tuning->fabric_text = record.fabric;
    free(record.plan);
    free(record.profile);
    free(record.arguments);
    free(plan);
    return ok;
}

static double budget_with_gpus(const struct tune_request *request, const struct scope *scope)
{
    return request->options.budget_seconds ? scope->budget_seconds
                                           : round((1 + device_time_share) * scope->budget_seconds);
}

/* Creates the table's folder and history, so that lacking the right to costs no measuring time. */
static bool open_destination(struct tuning *tuning, struct error *error)
{
    const struct tune_request *request = tuning->request;
    struct history history;
    if (destination_is_folder(request->table_path)) {
        char *folder = file_make_folder(request->table_path, error);
        if (!folder)
            return false;
        free(folder);
    }
    if (!destination_find(request->table_path, &tuning->cluster, request->cluster_name, &tuning->destination,
                          error))
        return false;
    const char *path = tuning->destination.path;
    if (tuning->destination.rival_path)
        error_print("jobs here take %s so far. As that has another cluster name, %s starts without its rules",
                    tuning->destination.rival_path, path);
    if (file_is_special(path))
        return true;
    if ((tuning->job.shape.nodes > 1 && !publish_check_fabric(path, error)) ||
        !history_open(path, true, &history, error))
        return false;
    history_close(&history);
    return true;
}

/* Without --memory a run keeps to the table's cap, or for a new table to that of the cluster's last run. */
static bool inherit_memory_cap(struct tuning *tuning, struct error *error)
{
    char *fabric = NULL;
    size_t cap_bytes = tuning->destination.table.memory_bytes;
    const bool ok = tuning->destination.exists || tuning->destination.parent_path ||
                    results_table_settings(tuning->database, &tuning->cluster, &cap_bytes, &fabric, error);
    free(fabric);
    if (!tuning->scope.memory_bytes)
        tuning->scope.memory_bytes = cap_bytes;
    return ok;
}

static bool check_fabric_files(const struct probe_request *files, struct error *error)
{
    struct fabric *fabric = NULL;
    const bool ok = !files->topology_path || fabric_load(files->topology_path, files->routes_path, &fabric,
                                                         &(struct fabric_source){0}, error);
    fabric_free(fabric);
    return ok;
}

/* Everything that can go wrong with the arguments, before any time is spent. */
static bool prepare(struct tuning *tuning, struct error *error)
{
    const struct tune_request *request = tuning->request;
    site_describe(request->cluster_name, &tuning->cluster);
    tuning->sets_cap = request->options.memory_bytes;
    if (!load_profile(request, &tuning->profile, &tuning->sweep.profile, error) ||
        !scope_make(&request->options, tuning->sweep.profile, &tuning->job, &tuning->scope, error) ||
        !open_destination(tuning, error) ||
        !(tuning->database = database_open(request->database_path, DATABASE_WRITE, error)) ||
        !inherit_memory_cap(tuning, error))
        return false;
    if (file_same(request->table_path, request->database_path))
        return error_set(error, "%s: the table would overwrite the database; give them different names",
                         request->table_path);
    if (tuning->has_gpus)
        tuning->scope.budget_seconds = budget_with_gpus(request, &tuning->scope);
    watchdog_store_notes(tuning->database);
    /* A resumed run keeps its fabric, but must not succeed with files that a new one fails on. */
    return !request->resume ||
           (check_fabric_files(&request->probe, error) && find_run_to_resume(tuning, error));
}

static bool start_run(struct tuning *tuning, const struct cluster *cluster, struct error *error)
{
    for (int index = 0; index < cluster->finding_count; index++)
        if (cluster->findings[index].kind != CLUSTER_NOTE)
            error_print("warning: %s", cluster->findings[index].message);
    if (cluster->fabric && !(tuning->fabric_text = fabric_format(cluster->fabric, &(size_t){0})))
        return error_set(error, "out of memory for the fabric");
    char *profile = NULL;
    if (tuning->sweep.profile && !(profile = profile_format(tuning->profile.entries, tuning->profile.count)))
        return error_set(error, "out of memory for the profile");
    char *plan = scope_format(&tuning->scope);
    const struct run_description description = {
        &tuning->cluster,
        "tune",
        tuning->request->arguments,
        tuning->job.shape.nodes,
        tuning->job.ranks,
        tuning->scope.memory_bytes,
        plan,
        tuning->fabric_text,
        profile,
        tuning->scope.budget_seconds,
    };
    const bool ok = runs_start(tuning->database, &description, &tuning->run, error) &&
                    cluster_store(tuning->database, tuning->run, cluster, error);
    free(plan);
    free(profile);
    return ok;
}

static bool probe_and_start_run(struct tuning *tuning, struct error *error)
{
    struct cluster cluster = {0};
    const struct destination *destination = &tuning->destination;
    char *earlier =
        destination->table.topology ? file_beside(destination->path, destination->table.topology) : NULL;
    struct probe_request request = tuning->request->probe;
    request.earlier_fabric_path = earlier;
    const bool ok =
        probe_job(tuning->job.world, &request, &cluster, error) &&
        ranks_agree(tuning->job.world, tuning->job.rank != 0 || start_run(tuning, &cluster, error), error);
    cluster_free(&cluster);
    free(earlier);
    PMPI_Bcast(&tuning->run, 1, MPI_INT64_T, 0, tuning->job.world);
    return ok;
}

static bool open_run(struct tuning *tuning, struct error *error)
{
    MPI_Comm world = tuning->job.world;
    struct error absence;
    tuning->has_gpus = device_family_present(world, &absence);
    if (!tuning->has_gpus && device_family_expected(world) && tuning->job.rank == 0)
        error_print("device buffers are left out: %s", absence.message);
    if (!ranks_agree(world, tuning->job.rank != 0 || prepare(tuning, error), error))
        return false;
    PMPI_Bcast(&tuning->scope, sizeof tuning->scope, MPI_BYTE, 0, world);
    PMPI_Bcast(&tuning->run, 1, MPI_INT64_T, 0, world);
    return (tuning->run || probe_and_start_run(tuning, error)) &&
           job_shape_share_fabric(&tuning->job, &tuning->fabric_text, tuning->request->database_path,
                                  &tuning->fabric, error);
}

static bool drive_sweep(struct sampler *sampler, void *context, struct error *error)
{
    return sweep_run(sampler, context, error);
}

static int list_families(const struct tuning *tuning, struct shape shape,
                         const struct family *families[FAMILY_CAPACITY])
{
    int count = 0;
    families[count++] = &host_family;
    if (job_shape_can_spread(&tuning->job, shape))
        families[count++] = &spread_family;
    if (shape.nodes > 1 && workload_sparse_peers(shape.nodes * shape.ppn) > 1 &&
        scope_has(tuning->scope.collectives, COLLECTIVE_ALLTOALLV))
        families[count++] = &sparse_family;
    if (tuning->scope.native)
        families[count++] = tuning->request->native_family;
    if (tuning->has_gpus)
        families[count++] = &device_family;
    return count;
}

static bool write_table_so_far(const struct tuning *tuning, char **text, struct error *error)
{
    struct table table = {0};
    size_t length;
    FILE *stream = open_memstream(text, &length);
    if (!stream)
        return error_set(error, "out of memory for the table");
    const bool ok = rules_derive_table(tuning->database, &tuning->cluster, &table, error) &&
                    table_write(&table, stream, error);
    fclose(stream);
    table_free(&table);
    return ok;
}

/* Staging for device buffers wraps the algorithms that were chosen for host buffers, and algorithms for
 * several nodes those for one. */
static bool share_table_so_far(const struct tuning *tuning, struct table *table, struct error *error)
{
    const struct job_shape *job = &tuning->job;
    char *text = NULL;
    bool ok = ranks_agree(job->world, job->rank != 0 || write_table_so_far(tuning, &text, error), error);
    if (ok) {
        job_shape_share_text(job, &text);
        ok =
            ranks_agree(job->world, table_parse(text, strlen(text), "the table so far", table, error), error);
    }
    free(text);
    return ok;
}

static bool sweep_family(struct tuning *tuning, const struct family *family, struct shape shape,
                         struct error *error)
{
    struct table table = {0};
    const struct mpi_sampler_request request = {
        family, shape, tuning->scope.memory_bytes, tuning->fabric, &table, drive_sweep, &tuning->sweep};
    enum mpi_sampler_result result = SAMPLER_FAILED;
    const bool builds_on_rules =
        family == &device_family || ((family == &host_family || family == &sparse_family) && shape.nodes > 1);
    if (!builds_on_rules || share_table_so_far(tuning, &table, error))
        result = mpi_sampler_run(&tuning->job, &request, error);
    table_free(&table);
    if (result == SAMPLER_UNAVAILABLE && family == &host_family) /* the table would pass for tuned */
        return error_prefix(error, "on %d x %d ranks", shape.nodes, shape.ppn);
    if (result == SAMPLER_UNAVAILABLE && tuning->job.rank == 0) {
        time_budget_clear_progress(tuning->sweep.budget);
        time_budget_take(tuning->sweep.budget, clock_seconds(), tuning->sweep.share);
        error_print("warning: on %d x %d ranks: %s", shape.nodes, shape.ppn, error->message);
    }
    return result != SAMPLER_FAILED;
}

static bool fail_unfinished(const struct tuning *tuning, struct error *error)
{
    return error_prefix(error, "run %" PRId64 " is unfinished, and --resume continues it", tuning->run);
}

static double share_of(const struct scope *scope, const struct family *family)
{
    return family == &device_family ? device_time_share
           : family == &sparse_family
               ? fmax(sparse_time_share, 0.5 / __builtin_popcountll(scope->collectives))
               : 1;
}

static bool measure(struct tuning *tuning, struct time_budget *budget, struct error *error)
{
    const struct scope *scope = &tuning->scope;
    for (int shape = 0; shape < scope->shape_count; shape++) {
        const struct family *families[FAMILY_CAPACITY];
        const int family_count = list_families(tuning, scope->shapes[shape], families);
        double all_shares = 0;
        for (int family = 0; family < family_count; family++)
            all_shares += share_of(scope, families[family]);
        for (int family = 0; family < family_count; family++) {
            const double share = share_of(scope, families[family]);
            tuning->sweep =
                (struct sweep_request){scope,
                                       tuning->sweep.profile,
                                       tuning->database,
                                       tuning->run,
                                       budget,
                                       scope_share(scope, tuning->sweep.profile, shape) * share / all_shares};
            if (!sweep_family(tuning, families[family], scope->shapes[shape], error))
                return fail_unfinished(tuning, error);
        }
    }
    return true;
}

/* In a transaction, so that if two runs end together, the later table has the results of both. A run that
 * only inherited its cap leaves the table's alone, which may have been edited since. */
static bool publish(const struct tuning *tuning, char **report, struct error *error)
{
    const struct tune_request *request = tuning->request;
    const struct publication publication = {tuning->database,
                                            &tuning->cluster,
                                            tuning->destination.path,
                                            tuning->run,
                                            tuning->sets_cap ? tuning->scope.memory_bytes : 0,
                                            tuning->fabric_text,
                                            request->probe.topology_path || request->probe.adapter,
                                            request->replaces_edits,
                                            tuning->destination.parent_path};
    database_begin(tuning->database);
    return publish_table(&publication, report, error) && runs_finish(tuning->database, tuning->run, error) &&
           database_commit(tuning->database, error);
}

static void warn_if_passed_over(const struct tuning *tuning)
{
    const char *folder = tuning->request->table_path;
    struct error error;
    char *taken = folder_find_table(folder, &tuning->cluster, &error);
    if (taken && !file_same(taken, tuning->destination.path))
        error_print("warning: jobs here that name the folder %s take %s, not %s", folder, taken,
                    tuning->destination.path);
    else if (*error.message)
        error_print("warning: %s", error.message);
    free(taken);
}

static bool print_summary(const struct tuning *tuning, const char *report, struct error *error)
{
    const struct summary_request summary = {tuning->database, &tuning->cluster, tuning->run, &tuning->scope};
    if (tuning->was_complete)
        puts("Nothing was measured now. Leave out --resume for a new run.");
    else if (!summary_print_speedups(&summary, FAMILY_TUTTI, error) ||
             (tuning->scope.native && !summary_print_speedups(&summary, FAMILY_MPI, error)))
        return false;
    fputs(report, stdout);
    summary_print_usage(tuning->destination.path);
    if (tuning->scope.native)
        puts("Without a preload, 'tutti export' writes rules for the MPI's own algorithms.");
    fflush(stdout);
    if (file_is_folder(tuning->request->table_path))
        warn_if_passed_over(tuning);
    return true;
}

static bool conclude(const struct tuning *tuning, struct error *error)
{
    char *report = NULL;
    const bool ok = publish(tuning, &report, error) ? print_summary(tuning, report, error)
                                                    : fail_unfinished(tuning, error);
    free(report);
    return ok;
}

static bool measure_and_conclude(struct tuning *tuning, double start, struct error *error)
{
    const bool is_root = tuning->job.rank == 0;
    const struct scope *scope = &tuning->scope;
    const double now = clock_seconds();
    struct time_budget budget =
        time_budget_start(now, fmax(measuring_part * scope->budget_seconds - (now - start),
                                    least_measuring_part * scope->budget_seconds));
    if (is_root)
        error_print("run %" PRId64 ": tuning %s with %s on %d x %d ranks, for at most %s", tuning->run,
                    tuning->cluster.name, tuning->cluster.mpi, tuning->job.shape.nodes, tuning->job.shape.ppn,
                    QUANTITY_TEXT(QUANTITY_SECONDS, scope->budget_seconds));
    watchdog_start(tuning->request->database_path, tuning->run, tuning->request->timeout_seconds);
    const bool measured = measure(tuning, &budget, error);
    if (is_root)
        time_budget_clear_progress(&budget);
    return measured && ranks_agree(tuning->job.world, !is_root || conclude(tuning, error), error);
}

bool tune_run(MPI_Comm world, const struct tune_request *request, struct error *error)
{
    const double start = clock_seconds();
    struct tuning tuning = {request, .job = job_shape_create(world)};
    const bool ok = open_run(&tuning, error) && measure_and_conclude(&tuning, start, error);
    database_close(tuning.database);
    destination_free(&tuning.destination);
    fabric_free(tuning.fabric);
    free(tuning.fabric_text);
    free(tuning.profile.entries);
    job_shape_destroy(&tuning.job);
    return ok;
}

/* Reports problems before the job has waited in the queue. They are only warnings, since the job may see
 * other files. */
static void warn_of_files(const struct tune_request *request, struct destination *destination)
{
    struct error error;
    struct stat status;
    struct table_cluster cluster;
    site_describe(request->cluster_name, &cluster);
    if (!destination_find(request->table_path, &cluster, request->cluster_name, destination, &error))
        error_print("warning: %s", error.message);
    struct database *database = NULL;
    const bool exists = stat(request->database_path, &status) == 0 && status.st_size > 0;
    if (exists ? !(database = database_open(request->database_path, DATABASE_READ, &error))
               : !file_can_replace(request->database_path, &error))
        error_print("warning: %s", error.message);
    database_close(database);
}

bool tune_print_plan(const struct job_shape *job, const struct tune_request *request, struct error *error)
{
    struct profile storage = {0};
    const struct profile *profile;
    struct scope scope;
    const bool ok = load_profile(request, &storage, &profile, error) &&
                    scope_make(&request->options, profile, job, &scope, error) &&
                    check_fabric_files(&request->probe, error);
    if (ok) {
        struct destination destination;
        warn_of_files(request, &destination);
        scope.memory_bytes = scope.memory_bytes ? scope.memory_bytes : destination.table.memory_bytes;
        destination_free(&destination);
        printf("Table:         %s\nDatabase:      %s\n", request->table_path, request->database_path);
        scope_print(&scope, profile, stdout);
        if (!request->options.budget_seconds)
            printf("With GPUs:     %s\n", QUANTITY_TEXT(QUANTITY_SECONDS, budget_with_gpus(request, &scope)));
    }
    free(storage.entries);
    return ok;
}
