#include "tuner/bench.h"

#include "job/ranks.h"
#include "job/site.h"
#include "table/folder.h"
#include "table/identity.h"
#include "tuner/candidates/table.h"
#include "tuner/measure/mpi_sampler.h"
#include "tuner/measure/watchdog.h"
#include "tuner/search/race.h"
#include "tuner/search/survey.h"

#include <stdlib.h>

enum { LEAST_ROUNDS = 5, MOST_ROUNDS = 41 };

static const enum collective collectives[] = {
    COLLECTIVE_BARRIER,   COLLECTIVE_BCAST,    COLLECTIVE_REDUCE,    COLLECTIVE_ALLREDUCE,
    COLLECTIVE_ALLGATHER, COLLECTIVE_ALLTOALL, COLLECTIVE_ALLTOALLV, COLLECTIVE_REDUCE_SCATTER_BLOCK,
    COLLECTIVE_GATHER,    COLLECTIVE_SCATTER};

enum { TIMED_COUNT = sizeof collectives / sizeof *collectives };

static const double affordable_sample_seconds = 0.25;

struct benchmark {
    double case_seconds;
    struct bench_result *result;
};

/* A rule that cannot run leaves the call to the MPI, which gains nothing, and counts as that. */
static bool time_case(struct sampler *sampler, const struct sample_spec *spec, double seconds,
                      double *speedup, struct error *error)
{
    struct eligibility eligibilities[2];
    sampler->fit(sampler, spec->collective, spec->bytes, eligibilities);
    if (eligibilities[TABLE_CANDIDATE].fit == FIT_NEVER) {
        *speedup = eligibilities[CANDIDATE_NATIVE].fit != FIT_NEVER;
        return true;
    }
    struct race race = {
        spec, seconds, LEAST_ROUNDS, MOST_ROUNDS, true, 2, {CANDIDATE_NATIVE, TABLE_CANDIDATE}};
    struct measurement results[2];
    if (!race_run(sampler, &race, results, error))
        return false;
    if (results[CANDIDATE_NATIVE].outcome != OUTCOME_OK || results[TABLE_CANDIDATE].outcome != OUTCOME_OK)
        return error_set(error, "%s gave a wrong result at %zu bytes; run 'tutti verify'",
                         collective_name(spec->collective), spec->bytes);
    *speedup = results[TABLE_CANDIDATE].speedup;
    return true;
}

static bool time_collective(struct sampler *sampler, enum collective collective,
                            const struct benchmark *benchmark, struct error *error)
{
    const int size_count = collective_traits[collective].input == BUFFER_NONE ? 1 : BENCH_SIZE_COUNT;
    struct survey survey = {0};
    benchmark->result->case_count += size_count;
    sampler->list(sampler, collective, &(const struct candidate *){NULL});
    if (!survey_take(sampler, collective, (struct size_range){0, bench_size(size_count - 1)},
                     fmax(affordable_sample_seconds, benchmark->case_seconds), &survey, error))
        return false;
    for (int index = 0; survey.count && index < size_count; index++) {
        const struct sample_spec spec = survey_sample_spec(&survey, size_count > 1 ? bench_size(index) : 0);
        if (spec.bytes <= survey.specs[survey.count - 1].bytes &&
            !time_case(sampler, &spec, benchmark->case_seconds,
                       &benchmark->result->speedups[collective][index], error))
            return false;
    }
    return true;
}

static bool drive(struct sampler *sampler, void *benchmark, struct error *error)
{
    for (int index = 0; index < TIMED_COUNT; index++)
        if (!time_collective(sampler, collectives[index], benchmark, error))
            return false;
    return true;
}

static bool find_table(const char *given, struct table_cluster *here, char **path, struct error *error)
{
    site_describe(NULL, here);
    if ((*path = folder_find_table(given, here, error)) && *error->message)
        error_print("%s", error->message);
    return *path;
}

/* Every case would count as 1.00x, as if Tutti had been timed and gained nothing. */
static bool check_serves(const struct table *table, const char *path, struct shape shape, struct error *error)
{
    for (const enum collective *timed = collectives; timed < collectives + TIMED_COUNT; timed++)
        if (table_lookup_shape(table, table_host_section(table, false, *timed, shape), *timed, shape))
            return true;
    return error_set(
        error,
        "%s has no rules to time in a job of %d x %d ranks; tune that shape, or give --launcher another",
        path, shape.nodes, shape.ppn);
}

bool bench_run(MPI_Comm world, const char *given, double budget_seconds, struct bench_result *result,
               struct error *error)
{
    struct job_shape job = job_shape_create(world);
    struct table_cluster here;
    struct table table = {0};
    struct fabric *fabric = NULL;
    char *path = NULL;
    *result = (struct bench_result){.shape = job.shape};
    bool ok =
        (job.ranks > 1 || error_set(error, "a collective needs at least two ranks, and this job has one")) &&
        ranks_agree(world, job.rank != 0 || find_table(given, &here, &path, error), error) &&
        table_family_load(&job, path ? path : given, &table, &fabric, error) &&
        check_serves(&table, path ? path : given, job.shape, error);
    if (ok && path && !identity_matches(&table.cluster, &here, error))
        error_print("%s: %s", path, error->message);
    if (ok) {
        struct benchmark benchmark = {budget_seconds / (TIMED_COUNT * BENCH_SIZE_COUNT), result};
        const struct mpi_sampler_request request = {&table_family, job.shape, table.memory_bytes, fabric,
                                                    &table,        drive,     &benchmark};
        watchdog_start(NULL, 0, WATCHDOG_DEFAULT_TIMEOUT_SECONDS);
        ok = mpi_sampler_run(&job, &request, error) == SAMPLER_DONE;
    }
    fabric_free(fabric);
    table_free(&table);
    free(path);
    job_shape_destroy(&job);
    return ok;
}
