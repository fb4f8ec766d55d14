#include "tuner/verify/verify.h"

#include "base/file.h"
#include "job/ranks.h"
#include "job/site.h"
#include "table/folder.h"
#include "table/identity.h"
#include "tuner/candidates/device.h"
#include "tuner/candidates/table.h"
#include "tuner/measure/mpi_sampler.h"
#include "tuner/measure/watchdog.h"
#include "tuner/scope/scope.h"
#include "tuner/scope/time_budget.h"
#include "tuner/verify/files.h"
#include "tuner/verify/listing.h"

#include <stdlib.h>

static const double one_node_seconds = 10, several_nodes_seconds = 90;

struct verification {
    const struct verify_request *request;
    char *path; /* on rank 0: the table's file, where the request may name a folder */
    struct table table;
    double seconds;         /* for one shape */
    bool any_fits;          /* whether any entry is for this job */
    struct error doubt;     /* that the folder's table is the one meant, or empty */
    struct listing listing; /* on rank 0 */
};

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
    struct check *checks = ranks_allocate(rule_count, sizeof *checks);
    size_t count = 0;

    bool ok = true;
    for (enum collective collective = 0; ok && collective < COLLECTIVE_COUNT; collective++)
        if (entries[collective]) {
            ok = check_plan(&verification->table, sampler, collective, entries[collective],
                            verification->seconds, checks + count, error);
            count += entries[collective]->rule_count;
        }
    ok = ok && check_race(sampler, checks, count, end - sampler->now(sampler), error);
    for (const struct check *check = checks; ok && check < checks + count; check++)
        listing_add(
            &verification->listing,
            section_for(&verification->table, sampler->family->buffers, check->collective, sampler->shape),
            sampler->shape, check, "its sizes do not fit this job or --budget");
    free(checks);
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
        if (listing_has(&verification->listing, entry))
            continue;
        const bool fits = table_lookup_shape(&verification->table, buffers, collective,
                                             job_shape_clamp(job, entry->most)) == entry;
        verification->any_fits |= fits && buffers == SECTION_DEVICE;
        for (size_t index = 0; index < entry->rule_count; index++) {
            struct check check = {collective, entry, .rule = &entry->rules[index]};
            check_is_valid(&verification->table, buffers, &check);
            listing_add(&verification->listing, buffers, entry->least, &check,
                        fits && buffers == SECTION_DEVICE ? "it needs a GPU on every rank"
                                                          : "it needs a job of its shape");
        }
    }
}

static bool conclude(struct verification *verification, const struct job_shape *job, struct error *error)
{
    const char *path = verification->path, *given = verification->request->table_path;
    struct table_cluster here;
    site_describe(NULL, &here);
    verification->any_fits = verification->listing.rules > 0;
    for (enum section buffers = 0; buffers < SECTION_COUNT; buffers++)
        for (enum collective collective = 0; collective < COLLECTIVE_COUNT; collective++)
            report_unraced(verification, buffers, collective, job);
    fflush(stdout);
    if (verification->listing.failures)
        return error_set(error,
                         "%s: %d of %d rules failed; run 'tutti tune' again, with --replace-edits for rules "
                         "that were edited by hand",
                         path, verification->listing.failures, verification->listing.rules);
    if (file_is_folder(given) && !verify_files(given, path, &(int){0}, error))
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
               verification->listing.rules - verification->listing.unmeasured,
               verification->listing.unmeasured);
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
    struct verification verification = {.request = request, .listing.quiet = request->quiet};
    struct fabric *fabric = NULL;
    const bool ok = ranks_agree(world, job.rank != 0 || find_table(&verification, error), error) &&
                    table_family_load(&job, verification.path ? verification.path : request->table_path,
                                      &verification.table, &fabric, error) &&
                    check_table(&verification, &job, fabric, error);
    fabric_free(fabric);
    free(verification.path);
    free(verification.listing.entries);
    table_free(&verification.table);
    job_shape_destroy(&job);
    return ok;
}
