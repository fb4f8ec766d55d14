#include "tuner/verify.h"

#include "algos/registry.h"
#include "base/array.h"
#include "base/file.h"
#include "base/quantity.h"
#include "base/units.h"
#include "job/ranks.h"
#include "job/site.h"
#include "table/folder.h"
#include "table/identity.h"
#include "tuner/candidates/device.h"
#include "tuner/candidates/table.h"
#include "tuner/candidates/validity.h"
#include "tuner/measure/mpi_sampler.h"
#include "tuner/measure/watchdog.h"
#include "tuner/scope/scope.h"
#include "tuner/scope/time_budget.h"
#include "tuner/search/race.h"
#include "tuner/search/significance.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    PASSES = 3,       /* and as many again before a rule is called slow */
    MOST_SURVEYS = 4, /* of a collective: one held-up sample ends a survey early */
    LEAST_ROUNDS = 3,
    MOST_ROUNDS = 41,
    USUAL_MOST_BYTES = 4 << 20,
    CHECK_SIZE_CAPACITY = 16,
};

static const double one_node_seconds = 10, several_nodes_seconds = 90;
static const double always_affordable_seconds = 0.25; /* for a sample: a busy machine must not hide a rule */
static const double slow_at_one_size = 0.8;           /* fails a rule that does well on the whole */
static const double hopeless_speedup = 0.1; /* larger sizes would take such a rule far past the budget */

/* One rule at one shape. */
struct check {
    enum collective collective;
    const struct table_entry *entry;
    const struct table_rule *rule;
    int size_count;
    struct sample_spec specs[CHECK_SIZE_CAPACITY];
    struct significance by_size[CHECK_SIZE_CAPACITY], overall;
    char fault[sizeof(struct error)]; /* empty unless it fails */
};

struct verification {
    const struct verify_request *request;
    char *path; /* on rank 0: the table's file, where the request may name a folder */
    struct table table;
    double seconds; /* for one shape */
    int rules, failures, unmeasured;
    bool any_fits;        /* whether any entry is for this job */
    struct check *checks; /* of the current shape */
    size_t check_count;
    struct error doubt;                  /* that the folder's table is the one meant, or empty */
    const struct table_entry **reported; /* on rank 0: the entries whose rules have been listed */
    size_t reported_count;
};

static void add_size(struct sampler *sampler, const struct survey *survey, struct check *check, size_t bytes)
{
    struct eligibility eligibilities[2];
    if (check->size_count == CHECK_SIZE_CAPACITY || bytes > survey->specs[survey->count - 1].bytes)
        return;
    sampler->fit(sampler, check->collective, bytes, eligibilities);
    if (eligibilities[TABLE_CANDIDATE].fit != FIT_NEVER)
        check->specs[check->size_count++] = survey_sample_spec(survey, bytes);
}

/* The sizes stay clear of the rule's ends, where its neighbours are meant to be as good. */
static void choose_sizes(struct sampler *sampler, const struct survey *survey,
                         const struct table_entry *entry, struct check *check)
{
    const bool is_last = check->rule == &entry->rules[entry->rule_count - 1];
    const size_t above = check->rule == entry->rules ? 0 : check->rule[-1].up_to_bytes;
    const size_t up_to = is_last ? SIZE_MAX : check->rule->up_to_bytes;
    for (int index = 0; index < survey->count; index++) {
        const size_t bytes = survey->specs[index].bytes;
        if ((bytes > above || !above) && bytes <= up_to)
            add_size(sampler, survey, check, bytes);
    }
    const size_t middle = (above / 2 + up_to / 2) / sizeof(double) * sizeof(double);
    if (!check->size_count && middle > above)
        add_size(sampler, survey, check, middle);
    if (!check->size_count && !is_last && up_to % sizeof(double) == 0)
        add_size(sampler, survey, check, up_to);
}

/* A rule made for another shape may well not apply to this one; the call then goes native, as intended. */
static void check_applies(struct sampler *sampler, const struct table_entry *entry, struct check *check)
{
    struct eligibility eligibilities[2];
    const size_t bytes = check->rule == entry->rules ? 0 : check->rule[-1].up_to_bytes + 1;
    sampler->fit(sampler, check->collective, bytes, eligibilities);
    if (!table_entry_covers(entry, sampler->shape) || eligibilities[CANDIDATE_NATIVE].fit == FIT_NEVER ||
        eligibilities[TABLE_CANDIDATE].fit != FIT_NEVER)
        return;
    int length = snprintf(check->fault, sizeof check->fault, "STALE: cannot run here, as it needs");
    for (unsigned needs = registry_find(check->collective, check->rule->choice.algorithm)->needs; needs;
         needs &= needs - 1)
        length += snprintf(check->fault + length, sizeof check->fault - (size_t)length, " %s%s",
                           need_text(needs & -needs), needs & (needs - 1) ? "," : "");
}

static bool check_is_valid(const struct table *table, enum section buffers, struct check *check)
{
    struct error error;
    if (validity_check_rule(table, buffers, check->collective, check->entry, check->rule, &error))
        return true;
    snprintf(check->fault, sizeof check->fault, "STALE: %.900s", error.message);
    return false;
}

static bool reaches_above(const struct survey *survey, size_t bytes)
{
    return survey->count && (!bytes || survey->specs[survey->count - 1].bytes > bytes);
}

static bool plan_checks(struct verification *verification, struct sampler *sampler,
                        enum collective collective, const struct table_entry *entry, struct error *error)
{
    const size_t last_start = entry->rule_count > 1 ? entry->rules[entry->rule_count - 2].up_to_bytes : 0;
    const struct size_range range = {
        0, last_start < USUAL_MOST_BYTES || last_start > SIZE_MAX / 2 ? USUAL_MOST_BYTES : 2 * last_start};
    const double limit_seconds =
        fmax(always_affordable_seconds, survey_limit_seconds(verification->seconds, 2) / 2);
    const bool on_host = sampler->family->buffers != SECTION_DEVICE;
    struct survey survey = {0};
    int surveys = 0;
    sampler->list(sampler, collective, &(const struct candidate *){NULL});
    for (const struct table_rule *rule = entry->rules; rule < entry->rules + entry->rule_count; rule++) {
        struct check *check = &verification->checks[verification->check_count++];
        *check = (struct check){collective, entry, .rule = rule};
        if (check_is_valid(&verification->table, sampler->family->buffers, check) &&
            !choice_is_native(&rule->choice)) {
            const size_t above = rule == entry->rules ? 0 : rule[-1].up_to_bytes;
            for (; surveys < MOST_SURVEYS && !reaches_above(&survey, above); surveys++) {
                struct survey attempt = {0};
                if (!survey_take(sampler, collective, range, limit_seconds, &attempt, error))
                    return false;
                survey = attempt.count > survey.count ? attempt : survey;
            }
            if (on_host)
                check_applies(sampler, entry, check);
            if (survey.count)
                choose_sizes(sampler, &survey, entry, check);
        }
    }
    return true;
}

static bool race_check(struct sampler *sampler, struct check *check, double seconds_for_a_weight,
                       struct error *error)
{
    for (int index = 0; index < check->size_count && !check->fault[0]; index++) {
        const struct sample_spec *spec = &check->specs[index];
        struct race race = {spec,
                            seconds_for_a_weight * sample_spec_weight(spec),
                            LEAST_ROUNDS,
                            MOST_ROUNDS,
                            true,
                            2,
                            {CANDIDATE_NATIVE, TABLE_CANDIDATE}};
        struct measurement results[2];
        if (!race_run(sampler, &race, results, error))
            return false;
        if (results[CANDIDATE_NATIVE].outcome != OUTCOME_OK ||
            results[TABLE_CANDIDATE].outcome != OUTCOME_OK) {
            snprintf(check->fault, sizeof check->fault, "WRONG result at %zu bytes%s", spec->bytes,
                     results[CANDIDATE_NATIVE].outcome == OUTCOME_OK ? ""
                                                                     : ", from the MPI's own collective");
            break;
        }
        significance_add(&check->by_size[index], &results[TABLE_CANDIDATE], &results[CANDIDATE_NATIVE]);
        significance_add(&check->overall, &results[TABLE_CANDIDATE], &results[CANDIDATE_NATIVE]);
        if (results[TABLE_CANDIDATE].speedup < hopeless_speedup)
            break;
    }
    return true;
}

static bool is_slow(const struct check *check)
{
    bool slow = significance_loses(&check->overall);
    for (int index = 0; index < check->size_count; index++)
        slow |= significance_loses(&check->by_size[index]) &&
                significance_speedup(&check->by_size[index]) < slow_at_one_size;
    return slow;
}

static bool race_checks(struct verification *verification, struct sampler *sampler, double seconds,
                        struct error *error)
{
    struct check *const end = verification->checks + verification->check_count;
    double total_weight = 0;
    for (const struct check *check = verification->checks; check < end; check++)
        for (int index = 0; index < check->size_count; index++)
            total_weight += sample_spec_weight(&check->specs[index]);
    for (int pass = 0; pass < 2 * PASSES; pass++)
        for (struct check *check = verification->checks; check < end; check++)
            if ((pass < PASSES || is_slow(check)) &&
                !race_check(sampler, check, seconds / (PASSES + 1) / total_weight, error))
                return false;
    return true;
}

static const char *format_speedup(double speedup, char text[UNITS_TEXT_CAPACITY])
{
    return speedup > 0 ? quantity_format(QUANTITY_SPEEDUP, speedup, text) : "-";
}

/* A rule may be fast on the whole and still fail at one size, so the verdict names its worst. */
static void explain_slowness(struct check *check)
{
    int worst = 0;
    for (int index = 1; index < check->size_count; index++)
        if (significance_speedup(&check->by_size[index]) < significance_speedup(&check->by_size[worst]))
            worst = index;
    snprintf(check->fault, sizeof check->fault, "SLOW: at %s it takes %.2f times as long as native",
             QUANTITY_TEXT(QUANTITY_SIZE, (double)check->specs[worst].bytes),
             1 / significance_speedup(&check->by_size[worst]));
}

static bool was_reported(const struct verification *verification, const struct table_entry *entry)
{
    for (size_t index = 0; index < verification->reported_count; index++)
        if (verification->reported[index] == entry)
            return true;
    return false;
}

static void note_reported(struct verification *verification, const struct table_entry *entry)
{
    if (was_reported(verification, entry))
        return;
    const struct table_entry **grown =
        array_grow(verification->reported, verification->reported_count, sizeof *grown);
    if (grown)
        (verification->reported = grown)[verification->reported_count++] = entry;
}

/* `obstacle` says why the rule was not measured, if it was not. */
static void report(struct verification *verification, enum section buffers, struct shape shape,
                   struct check *check, const char *obstacle)
{
    const struct table_rule *rule = check->rule;
    const bool unmeasured = !check->fault[0] && !check->overall.races && !choice_is_native(&rule->choice);
    if (!check->fault[0] && is_slow(check))
        explain_slowness(check);
    note_reported(verification, check->entry);
    const bool failed = check->fault[0], quiet = verification->request->quiet;
    if (quiet ? failed && !verification->failures : !verification->rules)
        printf("%5s %4s %-20s %8s %5s %-40s %7s %7s  %s\n", "nodes", "ppn", "collective", "up to", "line",
               "algorithm", "tuned", "now", "result");
    verification->rules++;
    verification->failures += failed;
    verification->unmeasured += unmeasured;
    char size[UNITS_TEXT_CAPACITY], choice[CHOICE_TEXT_CAPACITY], tuned[UNITS_TEXT_CAPACITY],
        now[UNITS_TEXT_CAPACITY];
    char mark[TABLE_NAME_CAPACITY] = "";
    if (buffers != SECTION_HOST)
        snprintf(mark, sizeof mark, "%s:", table_sections[buffers].key);
    if (failed || !quiet)
        printf("%5d %4d %-20s %8s %5d %s%-*s %7s %7s  %s%s\n", shape.nodes, shape.ppn,
               collective_name(check->collective),
               rule->up_to_bytes == SIZE_MAX ? "max" : units_format_bytes(rule->up_to_bytes, size),
               rule->line, mark, 40 - (int)strlen(mark), choice_format(&rule->choice, choice),
               format_speedup(rule->speedup, tuned),
               format_speedup(check->overall.races ? significance_speedup(&check->overall) : 0, now),
               failed       ? check->fault
               : unmeasured ? "not measured: "
                            : "ok",
               unmeasured ? obstacle : "");
}

/* Projected entries are timed with the measured ones, in a job that is large enough for them. */
static enum section section_for(const struct table *table, enum section buffers, enum collective collective,
                                struct shape shape)
{
    return buffers == SECTION_HOST || buffers == SECTION_PROJECTED
               ? table_host_section(table, false, collective, shape)
               : buffers;
}

static bool drive(struct sampler *sampler, void *context, struct error *error)
{
    struct verification *verification = context;
    const double end = sampler->now(sampler) + verification->seconds;
    const struct table_entry *entries[COLLECTIVE_COUNT];
    size_t rule_count = 1;
    for (enum collective collective = 0; collective < COLLECTIVE_COUNT; collective++)
        if ((entries[collective] = table_lookup_shape(
                 &verification->table,
                 section_for(&verification->table, sampler->family->buffers, collective, sampler->shape),
                 collective, sampler->shape)))
            rule_count += entries[collective]->rule_count;
    verification->checks = ranks_allocate(rule_count, sizeof *verification->checks);
    verification->check_count = 0;

    bool ok = true;
    for (enum collective collective = 0; ok && collective < COLLECTIVE_COUNT; collective++)
        ok = !entries[collective] ||
             plan_checks(verification, sampler, collective, entries[collective], error);
    ok = ok && race_checks(verification, sampler, end - sampler->now(sampler), error);
    for (size_t index = 0; ok && index < verification->check_count; index++)
        report(verification,
               section_for(&verification->table, sampler->family->buffers,
                           verification->checks[index].collective, sampler->shape),
               sampler->shape, &verification->checks[index], "its sizes do not fit this job or --budget");
    free(verification->checks);
    return ok;
}

/* For each entry, the shape that comes nearest to it in this job, if the entry would serve that. */
static void find_shapes(const struct table *table, enum section buffers, const struct job_shape *job,
                        struct scope *scope)
{
    for (enum collective collective = 0; collective < COLLECTIVE_COUNT; collective++) {
        const struct table_entries *entries = &table->entries[buffers][collective];
        for (const struct table_entry *entry = entries->items; entry < entries->items + entries->count;
             entry++) {
            const struct shape shape = job_shape_clamp(job, entry->most);
            if (table_lookup_shape(table, section_for(table, buffers, collective, shape), collective,
                                   shape) == entry &&
                (buffers != SECTION_SPREAD || job_shape_can_spread(job, shape)))
                scope_add_shape(scope, shape);
        }
    }
}

/* Entries for other shapes, and those for GPUs on nodes without, are checked as far as that needs no timing.
 */
static void report_unraced(struct verification *verification, enum section buffers,
                           enum collective collective, const struct job_shape *job)
{
    const struct table_entries *entries = &verification->table.entries[buffers][collective];
    for (const struct table_entry *entry = entries->items; entry < entries->items + entries->count; entry++) {
        if (was_reported(verification, entry))
            continue;
        const bool fits = table_lookup_shape(&verification->table, buffers, collective,
                                             job_shape_clamp(job, entry->most)) == entry;
        verification->any_fits |= fits && buffers == SECTION_DEVICE;
        for (size_t index = 0; index < entry->rule_count; index++) {
            struct check check = {collective, entry, .rule = &entry->rules[index]};
            check_is_valid(&verification->table, buffers, &check);
            report(verification, buffers, entry->least, &check,
                   fits && buffers == SECTION_DEVICE ? "it needs a GPU on every rank"
                                                     : "it needs a job of its shape");
        }
    }
}

/* Returns 1, after saying so, if the table's jobs would warn that another may have been meant. */
static int check_for_twin(const struct folder *folder, const struct folder_table *table)
{
    struct error doubt;
    if (!table->is_known || folder_choose(folder, &table->cluster, &doubt) != table || !*doubt.message)
        return 0;
    error_print("%s", doubt.message);
    return 1;
}

/* Checks the tables at `path`, but for `except`, which may be NULL. */
static bool check_files(const char *path, const char *except, int *rules, struct error *error)
{
    struct folder folder;
    if (!folder_read(path, &folder, error))
        return false;
    int faults = 0;
    for (size_t index = 0; index < folder.count; index++)
        if (!except || !file_same(folder.tables[index].path, except))
            faults += validity_check_file(folder.tables[index].path, rules) +
                      check_for_twin(&folder, &folder.tables[index]);
    const bool is_empty = !folder.count;
    folder_free(&folder);
    if (is_empty)
        return error_set(error, "%s holds no table; make one with 'tutti tune'", path);
    return !faults || error_set(error, "%s has %d mistake%s; correct %s, or run 'tutti tune' again", path,
                                faults, faults == 1 ? "" : "s", faults == 1 ? "it" : "them");
}

bool verify_without_job(const char *path, int *rules, struct error *error)
{
    *rules = 0;
    return check_files(path, NULL, rules, error);
}

static bool conclude(struct verification *verification, const struct job_shape *job, struct error *error)
{
    const char *path = verification->path, *given = verification->request->table_path;
    struct table_cluster here;
    site_describe(NULL, &here);
    verification->any_fits = verification->rules > 0;
    for (enum section buffers = 0; buffers < SECTION_COUNT; buffers++)
        for (enum collective collective = 0; collective < COLLECTIVE_COUNT; collective++)
            report_unraced(verification, buffers, collective, job);
    fflush(stdout);
    if (verification->failures)
        return error_set(error,
                         "%s: %d of %d rules failed; run 'tutti tune' again, with --replace-edits for rules "
                         "that were edited by hand",
                         path, verification->failures, verification->rules);
    if (file_is_folder(given) && !check_files(given, path, &(int){0}, error))
        return false;
    if (*verification->doubt.message)
        return error_set(error, "%s", verification->doubt.message);
    if (!identity_is_current(&verification->table.cluster, &here, error))
        return error_prefix(error, "%s is stale", path);
    if (!verification->any_fits)
        return error_set(
            error,
            "%s has no rules for a job of %d x %d ranks; verify it in a job like those it was tuned "
            "for, or check it with --no-job",
            path, job->shape.nodes, job->shape.ppn);
    if (!verification->request->quiet)
        printf("\n%s passes: %d rules checked, %d not measured.\n", path,
               verification->rules - verification->unmeasured, verification->unmeasured);
    return true;
}

/* One table may serve nodes with GPUs and without. */
static void pass_over_device_rules(const struct verification *verification, const struct job_shape *job,
                                   const struct error *cause)
{
    if (job->rank == 0 && !verification->request->quiet)
        error_print("the device rules are not measured: %s", cause->message);
}

static bool check_shapes(struct verification *verification, const struct family *family,
                         const struct scope *scope, const struct job_shape *job, const struct fabric *fabric,
                         struct error *error)
{
    for (int shape = 0; shape < scope->shape_count; shape++) {
        verification->seconds = scope->budget_seconds * scope_share(scope, NULL, shape);
        const struct mpi_sampler_request request = {
            family, scope->shapes[shape], verification->table.memory_bytes, fabric, &verification->table,
            drive,  verification};
        const enum mpi_sampler_result result = mpi_sampler_run(job, &request, error);
        if (result == SAMPLER_UNAVAILABLE && family->buffers == SECTION_DEVICE)
            pass_over_device_rules(verification, job, error);
        else if (result != SAMPLER_DONE)
            return false;
    }
    return true;
}

static bool check_table(struct verification *verification, const struct job_shape *job,
                        const struct fabric *fabric, struct error *error)
{
    const double given_seconds = verification->request->budget_seconds;
    struct scope host = {.budget_seconds = job->shape.nodes == 1 ? one_node_seconds : several_nodes_seconds},
                 device = {0}, spread = {0}, sparse = {0};
    find_shapes(&verification->table, SECTION_HOST, job, &host);
    find_shapes(&verification->table, SECTION_PROJECTED, job, &host);
    find_shapes(&verification->table, SECTION_SPARSE, job, &sparse);
    find_shapes(&verification->table, SECTION_DEVICE, job, &device);
    find_shapes(&verification->table, SECTION_SPREAD, job, &spread);
    if (device.shape_count && !device_family_present(job->world, error)) {
        pass_over_device_rules(verification, job, error);
        device.shape_count = 0;
    }
    if (given_seconds)
        host.budget_seconds = given_seconds / (device.shape_count ? 1 + device_time_share : 1);
    device.budget_seconds = device_time_share * host.budget_seconds;
    if (spread.shape_count)
        spread.budget_seconds = host.budget_seconds /= 2;
    if (sparse.shape_count)
        host.budget_seconds -= sparse.budget_seconds = sparse_time_share * host.budget_seconds;
    watchdog_start(NULL, 0, verification->request->timeout_seconds);
    return check_shapes(verification, &table_family, &host, job, fabric, error) &&
           check_shapes(verification, &spread_table_family, &spread, job, fabric, error) &&
           check_shapes(verification, &sparse_table_family, &sparse, job, fabric, error) &&
           check_shapes(verification, &device_table_family, &device, job, fabric, error) &&
           ranks_agree(job->world, job->rank != 0 || conclude(verification, job, error), error);
}

static bool find_table(struct verification *verification, struct error *error)
{
    struct table_cluster here;
    site_describe(NULL, &here);
    verification->path = folder_find_table(verification->request->table_path, &here, error);
    verification->doubt = *error;
    return verification->path;
}

bool verify_run(MPI_Comm world, const struct verify_request *request, struct error *error)
{
    struct job_shape job = job_shape_create(world);
    struct verification verification = {.request = request};
    struct fabric *fabric = NULL;
    const bool ok = ranks_agree(world, job.rank != 0 || find_table(&verification, error), error) &&
                    table_family_load(&job, verification.path ? verification.path : request->table_path,
                                      &verification.table, &fabric, error) &&
                    check_table(&verification, &job, fabric, error);
    fabric_free(fabric);
    free(verification.path);
    free(verification.reported);
    table_free(&verification.table);
    job_shape_destroy(&job);
    return ok;
}
