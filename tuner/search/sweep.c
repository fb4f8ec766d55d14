#include "tuner/search/sweep.h"

#include "base/units.h"
#include "job/ranks.h"
#include "tuner/search/selection.h"
#include "tuner/search/shortlist.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    SAMPLES_FOR_A_FINAL = 80, /* per size: each such number pays for one more pass */
    MOST_FINALS = 24,
    LEAST_FINALISTS = 3,
    MOST_FINALISTS = 12,
    ROUNDS_IN_A_FINAL = 5, /* that its time limit should cover */
    MANY_CANDIDATES = 16,  /* a collective with fewer needs less time */
    CROSSOVER_HALVINGS = 2,
    LEAST_CONFIRMATIONS = 2,
};

static const struct {
    const char *activity;
    int least_rounds, most_rounds;
} stages[STAGE_COUNT] = {
    [STAGE_SEARCH] = {"searching", 1, 15},
    [STAGE_FINAL] = {"racing the best", 1, 41},
    [STAGE_CONFIRM] = {"confirming", 2, 41},
};

/* A transaction for every short race would take longer than the races. */
static const double store_interval_seconds = 0.25;

struct pass {
    enum stage stage;
    int number;
    double share;
    int confirmations; /* that a selected candidate should have had after this pass */
};

struct sweep {
    struct sampler *sampler;
    const struct sweep_request *request;
    struct survey surveys[COLLECTIVE_COUNT];
    struct scores *scores[COLLECTIVE_COUNT];  /* NULL for a collective that there is nothing to do for */
    struct pass resumed_in[COLLECTIVE_COUNT]; /* the latest pass that a stopped run had reached */
    struct measurements unstored;             /* of one series */
    double last_stored;
    struct measurement results[FAMILY_CANDIDATE_CAPACITY];
};

static double now(const struct sweep *sweep)
{
    return sweep->sampler->now(sweep->sampler);
}

static bool store(struct sweep *sweep, const struct series *series, struct error *error)
{
    const size_t count = sweep->unstored.count;
    sweep->unstored.count = 0;
    sweep->last_stored = now(sweep);
    return !count || results_store(sweep->request->database, sweep->request->run, series,
                                   sweep->unstored.items, count, error);
}

static bool exceeds_memory(const struct sweep *sweep, const struct memory_use *memory)
{
    const size_t cap_bytes = sweep->request->scope->memory_bytes;
    return cap_bytes ? memory_use_total(memory) > cap_bytes
                     : memory->shared_bytes + memory->pinned_bytes > TABLE_DEFAULT_MEMORY_BYTES;
}

/* NULL if the size cannot be measured. */
static struct size_scores *find_or_add_size(struct sweep *sweep, struct scores *scores, size_t bytes)
{
    struct size_scores *size = scores_find(scores, bytes);
    if (size)
        return size;
    const struct sample_spec spec = survey_sample_spec(&sweep->surveys[scores->series.collective], bytes);
    struct eligibility eligibilities[FAMILY_CANDIDATE_CAPACITY];
    sweep->sampler->fit(sweep->sampler, spec.collective, bytes, eligibilities);
    if (eligibilities[CANDIDATE_NATIVE].fit == FIT_NEVER || !(size = scores_add_size(scores, &spec)))
        return NULL;
    for (int candidate = 0; candidate < scores->candidate_count; candidate++) {
        size->eligibilities[candidate] = eligibilities[candidate];
        if (candidate != CANDIDATE_NATIVE && exceeds_memory(sweep, &eligibilities[candidate].memory))
            size->eligibilities[candidate].fit = FIT_NEVER;
    }
    return size;
}

static int compare_passes(struct pass a, struct pass b)
{
    return a.stage != b.stage ? (int)a.stage - (int)b.stage : a.number - b.number;
}

static struct pass pass_of(const struct measurement *measurement)
{
    return (struct pass){measurement->stage, .number = measurement->pass};
}

static void report_fault(const struct sweep *sweep, const struct series *series,
                         const struct measurement *fault)
{
    time_budget_clear_progress(sweep->request->budget);
    error_print("warning: %s %s %s at %zu bytes on %d x %d ranks, so that algorithm is left out there",
                collective_name(series->collective), fault->choice,
                fault->outcome == OUTCOME_WRONG ? "gave a wrong result"
                                                : results_outcome_name(fault->outcome),
                fault->bytes, series->shape.nodes, series->shape.ppn);
}

static void replay(struct sweep *sweep, struct scores *scores, const struct measurements *stored)
{
    for (size_t index = 0, count; index < stored->count; index += count) {
        const struct measurement *first = &stored->items[index];
        count = measurements_race_length(stored, index);
        struct size_scores *size = find_or_add_size(sweep, scores, first->bytes);
        if (size)
            scores_add_race(scores, size, first, (int)count);
        struct pass *latest = &sweep->resumed_in[scores->series.collective];
        if (compare_passes(pass_of(first), *latest) > 0)
            *latest = pass_of(first);
    }
}

static bool survey_and_replay(struct sweep *sweep, struct scores *scores, const struct measurements *stored,
                              double limit_seconds, struct error *error)
{
    const enum collective collective = scores->series.collective;
    for (size_t index = 0; index < stored->count; index++)
        if (stored->items[index].outcome != OUTCOME_OK) {
            scores_add_fault(scores, &stored->items[index]);
            report_fault(sweep, &scores->series, &stored->items[index]);
        }
    if (scores->faults[CANDIDATE_NATIVE] != OUTCOME_OK)
        return true;
    time_budget_show_progress(sweep->request->budget, now(sweep), "surveying %s",
                              collective_name(collective));
    if (!survey_take(sweep->sampler, collective, sweep->request->scope->sizes, limit_seconds,
                     &sweep->surveys[collective], error))
        return false;
    if (sweep->surveys[collective].count)
        replay(sweep, scores, stored);
    return true;
}

static bool open_series(struct sweep *sweep, enum collective collective, double limit_seconds, bool *decided,
                        struct error *error)
{
    struct sampler *sampler = sweep->sampler;
    const struct series series = {sampler->family->name, sampler->family->buffers, collective,
                                  sampler->shape};
    struct measurements stored;
    if (!results_load(sweep->request->database, sweep->request->run, &series, &stored, decided, error))
        return false;
    bool ok = true;
    if (!*decided) {
        const struct candidate *candidates = NULL;
        const size_t count = sampler->list(sampler, collective, &candidates);
        sweep->scores[collective] = scores_create(&series, candidates, count);
        ok = survey_and_replay(sweep, sweep->scores[collective], &stored, limit_seconds, error);
    }
    free(stored.items);
    return ok;
}

/* How much of an application's time is spent at or near one case, from 0 to 1. */
static double share_of_profile(const struct profile *profile, const struct sample_spec *spec,
                               struct shape shape)
{
    double near = 0, total = 1;
    for (const struct profile_entry *entry = profile->entries; entry < profile->entries + profile->count;
         entry++) {
        const double size_doublings = collective_traits[spec->collective].sized || entry->bytes
                                          ? fabs(log2((double)(entry->bytes + 8) / (double)(spec->bytes + 8)))
                                          : 2;
        const double shape_doublings = fabs(log2((double)entry->shape.nodes / shape.nodes)) +
                                       fabs(log2((double)entry->shape.ppn / shape.ppn));
        if (entry->collective == spec->collective)
            near += (double)entry->nanoseconds * pow(0.25, size_doublings) * pow(0.5, shape_doublings);
        total += (double)entry->nanoseconds;
    }
    return near / total;
}

static double weight_of(const struct sweep *sweep, const struct size_scores *size)
{
    const struct profile *profile = sweep->request->profile;
    return sample_spec_weight(&size->spec) *
           fmin(1, (double)sweep->scores[size->spec.collective]->candidate_count / MANY_CANDIDATES) *
           (profile ? 0.002 + share_of_profile(profile, &size->spec, sweep->sampler->shape) : 1);
}

static bool was_raced(const struct sweep *sweep, const struct size_scores *size, struct pass pass)
{
    const struct measurements *raced = &size->measurements;
    return raced->count && (compare_passes(pass_of(&raced->items[raced->count - 1]), pass) >= 0 ||
                            (pass.stage != STAGE_CONFIRM &&
                             compare_passes(sweep->resumed_in[size->spec.collective], pass) > 0));
}

static void make_shortlist(const struct scores *scores, const struct size_scores *size, struct pass pass,
                           struct race *race)
{
    const double samples = race->seconds / size->spec.sample_seconds;
    if (pass.stage == STAGE_CONFIRM) {
        race->shortlist[race->count++] = CANDIDATE_NATIVE;
        if (size->selected != CANDIDATE_NATIVE && selection_confirmations(scores, size) < pass.confirmations)
            race->shortlist[race->count++] = size->selected;
    } else if (pass.stage == STAGE_SEARCH) {
        shortlist_for_search(scores, size, race);
    } else if (samples >= LEAST_FINALISTS || !size->measurements.count) {
        shortlist_for_final(scores, size,
                            (int)fmax(LEAST_FINALISTS, fmin(samples / ROUNDS_IN_A_FINAL, MOST_FINALISTS)),
                            race);
    }
}

static bool race_at(struct sweep *sweep, struct scores *scores, struct size_scores *size, struct pass pass,
                    double seconds, struct error *error)
{
    /* One confirming race measures the selection with the cache contents that other work leaves. */
    struct sample_spec spec = size->spec;
    if (pass.stage == STAGE_CONFIRM && pass.number == 1)
        spec.warm_up_calls = 0;
    struct race race = {&spec, seconds, stages[pass.stage].least_rounds, stages[pass.stage].most_rounds,
                        .keeps_all = pass.stage == STAGE_CONFIRM};
    make_shortlist(scores, size, pass, &race);
    if (race.count < (size->measurements.count ? 2 : 1))
        return true;
    if (!race_run(sweep->sampler, &race, sweep->results, error))
        return false;
    for (int index = 0; index < race.count; index++) {
        struct measurement *result = &sweep->results[index];
        result->stage = pass.stage;
        result->pass = pass.number;
        result->memory = size->eligibilities[race.shortlist[index]].memory;
        memcpy(result->choice, scores->candidates[race.shortlist[index]].choice, sizeof result->choice);
        if (result->outcome != OUTCOME_OK)
            report_fault(sweep, &scores->series, result);
        if (!measurements_append(&sweep->unstored, result))
            return error_set(error, "out of memory for the results");
    }
    scores_add_race(scores, size, sweep->results, race.count);
    return true;
}

static bool race_series(struct sweep *sweep, struct scores *scores, struct pass pass, double total_weight,
                        struct error *error)
{
    struct time_budget *budget = sweep->request->budget;
    const struct series *series = &scores->series;
    bool ok = true;
    for (struct size_scores *size = scores->sizes; ok && size < scores->sizes + scores->size_count; size++) {
        const double share = pass.share * weight_of(sweep, size) / total_weight;
        if (was_raced(sweep, size, pass)) {
            time_budget_skip(budget, now(sweep), share);
            continue;
        }
        time_budget_show_progress(budget, now(sweep), "%s, %d x %d ranks, %s %s", stages[pass.stage].activity,
                                  series->shape.nodes, series->shape.ppn, collective_name(series->collective),
                                  units_format_bytes(size->spec.bytes, (char[UNITS_TEXT_CAPACITY]){0}));
        ok = race_at(sweep, scores, size, pass, time_budget_take(budget, now(sweep), share), error) &&
             (now(sweep) - sweep->last_stored < store_interval_seconds || store(sweep, series, error));
    }
    return store(sweep, series, error) && ok;
}

static void add_crossovers(struct sweep *sweep, struct scores *scores)
{
    for (int index = scores->size_count - 2; index >= 0; index--) {
        const size_t below = scores->sizes[index].spec.bytes, above = scores->sizes[index + 1].spec.bytes;
        const size_t between =
            above >= 3 * below ? 2 * below : (below + above) / 2 / sizeof(double) * sizeof(double);
        if (between > below && 5 * above > 6 * below && selection_has_crossover(scores, index))
            find_or_add_size(sweep, scores, between);
    }
}

static bool run_pass(struct sweep *sweep, struct pass pass, bool locates_crossovers, struct error *error)
{
    double total_weight = 0;
    for (enum collective collective = 0; collective < COLLECTIVE_COUNT; collective++) {
        struct scores *scores = sweep->scores[collective];
        if (!scores)
            continue;
        selection_update(scores);
        if (locates_crossovers && compare_passes(sweep->resumed_in[collective], pass) < 0)
            add_crossovers(sweep, scores);
        for (int index = 0; index < scores->size_count; index++)
            total_weight += weight_of(sweep, &scores->sizes[index]);
    }
    for (enum collective collective = 0; collective < COLLECTIVE_COUNT; collective++)
        if (sweep->scores[collective] &&
            !race_series(sweep, sweep->scores[collective], pass, total_weight, error))
            return false;
    return true;
}

/* With few samples, most must go to finding the good candidates at all; with many, to telling them apart. */
static bool run_passes(struct sweep *sweep, double share, double samples, struct error *error)
{
    const int finals = (int)fmax(1, fmin(round(samples / SAMPLES_FOR_A_FINAL), MOST_FINALS));
    const int confirmations = LEAST_CONFIRMATIONS + (finals > 2);
    const double search_share = share * (0.2 + 0.35 / finals), confirm_share = share * 0.22;
    const double final_share = share - search_share - confirm_share;

    bool ok = run_pass(sweep, (struct pass){STAGE_SEARCH, .share = search_share}, false, error);
    for (int number = 0; ok && number < finals; number++) {
        /* Sizes are added once the selection has settled, but early enough for a few races of their own. */
        const int halving = number - (finals + 2) / 3;
        ok = run_pass(sweep, (struct pass){STAGE_FINAL, number, .share = final_share / finals},
                      halving >= 0 && halving < CROSSOVER_HALVINGS, error);
    }
    for (int number = 0; ok && number < confirmations; number++)
        ok = run_pass(
            sweep, (struct pass){STAGE_CONFIRM, number, 0.85 * confirm_share / confirmations, confirmations},
            false, error);
    /* Only for runners-up that have replaced a refuted candidate. */
    for (int number = confirmations; ok && number < confirmations + LEAST_CONFIRMATIONS; number++)
        ok = run_pass(sweep,
                      (struct pass){STAGE_CONFIRM, number, 0.15 * confirm_share / LEAST_CONFIRMATIONS,
                                    LEAST_CONFIRMATIONS},
                      false, error);
    return ok;
}

static bool decide(const struct sweep *sweep, struct scores *scores, struct error *error)
{
    struct measurement *winners = ranks_allocate(SCORES_SIZE_CAPACITY, sizeof *winners);
    const size_t count = selection_winners(scores, winners);
    const bool ok =
        !count || !survey_suffices(&scores->series, winners[0].bytes, winners[count - 1].bytes) ||
        results_decide(sweep->request->database, sweep->request->run, &scores->series, winners, count, error);
    free(winners);
    return ok;
}

/* A series that a stopped run had searched to the end keeps its sizes. */
static void add_chosen_sizes(struct sweep *sweep)
{
    for (enum collective collective = 0; collective < COLLECTIVE_COUNT; collective++) {
        const struct survey *survey = &sweep->surveys[collective];
        for (int index = 0;
             index < survey->chosen_count && sweep->resumed_in[collective].stage == STAGE_SEARCH; index++)
            find_or_add_size(sweep, sweep->scores[collective], survey->chosen[index]);
    }
}

/* Those of the scope in which native has a challenger at the sampler's shape. */
static collective_set contested_collectives(const struct sweep *sweep)
{
    collective_set contested = 0;
    for (enum collective collective = 0; collective < COLLECTIVE_COUNT; collective++)
        if (scope_has(sweep->request->scope->collectives, collective) &&
            sweep->sampler->list(sweep->sampler, collective, &(const struct candidate *){NULL}) > 1)
            contested |= collective_bit(collective);
    return contested;
}

static bool tune(struct sweep *sweep, struct error *error)
{
    const struct sweep_request *request = sweep->request;
    const double share_after = request->budget->share_left - request->share;
    const collective_set contested = contested_collectives(sweep);
    const int wanted = __builtin_popcountll(contested);
    const double limit_seconds =
        survey_limit_seconds(time_budget_peek(request->budget, now(sweep), request->share), wanted);
    for (enum collective collective = 0; collective < COLLECTIVE_COUNT; collective++) {
        bool decided = false;
        if (scope_has(contested, collective) &&
            !open_series(sweep, collective, limit_seconds, &decided, error))
            return false;
        if (decided)
            time_budget_skip(request->budget, now(sweep), request->share / wanted);
    }
    const double share = fmax(0, request->budget->share_left - share_after);
    const double samples =
        survey_choose(sweep->surveys, time_budget_peek(request->budget, now(sweep), share));
    add_chosen_sizes(sweep);
    if (!run_passes(sweep, share, samples, error))
        return false;
    request->budget->share_left = fmax(0, share_after);
    for (enum collective collective = 0; collective < COLLECTIVE_COUNT; collective++)
        if (sweep->scores[collective] && !decide(sweep, sweep->scores[collective], error))
            return false;
    return true;
}

bool sweep_run(struct sampler *sampler, const struct sweep_request *request, struct error *error)
{
    struct sweep *sweep = ranks_allocate(1, sizeof *sweep);
    sweep->sampler = sampler;
    sweep->request = request;
    const bool ok = tune(sweep, error);
    for (enum collective collective = 0; collective < COLLECTIVE_COUNT; collective++)
        scores_destroy(sweep->scores[collective]);
    free(sweep->unstored.items);
    free(sweep);
    return ok;
}
