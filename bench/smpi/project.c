/* Runs the tuner's search on simulated times of small jobs, and judges the table that it writes by those of
 * large ones.
 *
 * usage: project FOLDER STEM LARGEST_TUNED HOSTS...
 * The times for N hosts are in the file STEM.N. It tunes on LARGEST_TUNED hosts and a quarter of that, and so
 * on, and leaves its table and database in FOLDER. */
#include "algos/choose.h"
#include "bench/smpi/times.h"
#include "db/runs.h"
#include "tuner/output/publish.h"
#include "tuner/search/sweep.h"

#include <limits.h>

enum { SHAPE_STEP = 4, BUDGET_SECONDS = 600 };

struct replay {
    struct sampler sampler;
    struct times times;
    double clock;
    struct candidate candidates[COLLECTIVE_BLOCKING_COUNT][FAMILY_CANDIDATE_CAPACITY];
    size_t counts[COLLECTIVE_BLOCKING_COUNT];
};

static struct times load_hosts(const char *stem, int hosts)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s.%d", stem, hosts);
    return times_load(path);
}

static size_t list(struct sampler *sampler, enum collective collective, const struct candidate **candidates)
{
    struct replay *self = (struct replay *)sampler;
    const int hosts = sampler->shape.nodes;
    *candidates = self->candidates[collective];
    return self->counts[collective] =
               family_list_registry(collective, 0, needs_met_by(hosts, sampler->shape) | NEED_TOPOLOGY, hosts,
                                    self->candidates[collective]);
}

static void fit(struct sampler *sampler, enum collective collective, size_t bytes,
                struct eligibility *eligibilities)
{
    const struct replay *self = (struct replay *)sampler;
    for (size_t index = 0; index < self->counts[collective]; index++)
        eligibilities[index] =
            (struct eligibility){.fit = isfinite(times_find(&self->times, collective, bytes,
                                                            self->candidates[collective][index].choice, true))
                                            ? FIT_LIKELY
                                            : FIT_NEVER};
}

static bool sample(struct sampler *sampler, const struct sample_spec *spec, bool first, const int *shortlist,
                   int count, double *seconds, struct error *error)
{
    (void)first, (void)error;
    struct replay *self = (struct replay *)sampler;
    for (int index = 0; index < count; index++) {
        seconds[index] = times_find(&self->times, spec->collective, spec->bytes,
                                    self->candidates[spec->collective][shortlist[index]].choice, true);
        self->clock += seconds[index] * (spec->calls + spec->warm_up_calls);
    }
    return true;
}

static double now(struct sampler *sampler)
{
    return ((struct replay *)sampler)->clock;
}

static void tune_shape(struct database *database, int64_t run, const char *stem, int hosts)
{
    static const struct family family = {FAMILY_TUTTI, .buffers = SECTION_HOST};
    static struct replay replay;
    static struct scope scope = {.sizes = {8, 4 << 20}};
    replay.sampler = (struct sampler){&family, {hosts, 1}, list, fit, sample, now};
    replay.times = load_hosts(stem, hosts);
    for (size_t index = 0; index < replay.times.count; index++)
        scope.collectives |= collective_bit(replay.times.items[index].collective);
    struct time_budget budget = time_budget_start(replay.clock, BUDGET_SECONDS);
    struct error error;
    budget.last_shown = INFINITY;
    require(
        sweep_run(&replay.sampler, &(struct sweep_request){&scope, NULL, database, run, &budget, 1}, &error),
        error.message);
    free(replay.times.items);
}

static void tune(const char *folder, const char *stem, int largest, struct table *table)
{
    static const struct table_cluster cluster = {.name = "simulated"};
    char database_path[PATH_MAX], table_path[PATH_MAX], *report = NULL;
    snprintf(database_path, sizeof database_path, "%s/tuned.db", folder);
    snprintf(table_path, sizeof table_path, "%s/tuned.yaml", folder);
    struct error error;
    int64_t run;
    struct database *database = database_open(database_path, DATABASE_WRITE, &error);
    require(database &&
                runs_start(database,
                           &(struct run_description){&cluster, "tune", "", largest, largest, .plan = ""},
                           &run, &error),
            error.message);
    for (int hosts = largest; hosts > 1; hosts /= SHAPE_STEP)
        tune_shape(database, run, stem, hosts);
    require(
        publish_table(&(struct publication){database, &cluster, table_path, .run = run}, &report, &error) &&
            table_load(table_path, table, &error),
        error.message);
    fputs(report, stdout);
    free(report);
    database_close(database);
}

/* Prints a line for each case. A choice that has not been simulated has the time "inf". */
static void judge(const struct table *table, const char *stem, int hosts)
{
    const struct times times = load_hosts(stem, hosts);
    const struct shape shape = {hosts, 1};
    double over_best = 0, over_native = 0, worst = 0;
    int cases = 0;
    for (const struct simulated_time *native = times.items; native < times.items + times.count; native++) {
        if (strcmp(native->choice, "native") != 0)
            continue;
        const struct decision decision = choose(
            &(struct situation){table, .shape = shape, .meets = needs_met_by(hosts, shape) | NEED_TOPOLOGY},
            native->collective, native->bytes,
            OPERANDS_ROUNDING * collective_traits[native->collective].reduces);
        const struct choice choice = method_choice(&decision.method);
        char text[CHOICE_TEXT_CAPACITY];
        const double seconds = times_find(&times, native->collective, native->bytes,
                                          choice_format(&choice, text), true),
                     best = times_find(&times, native->collective, native->bytes, "", false);
        printf("%4d %-20s %8zu %-44s %9.1f %6.2f %6.2f\n", hosts, collective_name(native->collective),
               native->bytes, text, seconds * 1e6, seconds / best, seconds / native->seconds);
        cases++;
        over_best += log(seconds / best);
        over_native += log(seconds / native->seconds);
        worst = fmax(worst, seconds / native->seconds);
    }
    printf("# %d hosts, %d cases: %.3f of the best's time and %.3f of native's (geometric means), at worst "
           "%.3f of native's\n",
           hosts, cases, exp(over_best / cases), exp(over_native / cases), worst);
    free(times.items);
}

int main(int argc, char **argv)
{
    require(argc > 4, "usage: project FOLDER STEM LARGEST_TUNED HOSTS...");
    static struct table table;
    tune(argv[1], argv[2], (int)strtol(argv[3], NULL, 10), &table);
    for (int index = 4; index < argc; index++)
        judge(&table, argv[2], (int)strtol(argv[index], NULL, 10));
    table_free(&table);
    return 0;
}
