#include "tuner/verify/check.h"

#include "algos/registry.h"
#include "base/quantity.h"
#include "tuner/candidates/table.h"
#include "tuner/candidates/validity.h"
#include "tuner/search/race.h"
#include "tuner/search/survey.h"

#include <math.h>

enum {
    PASSES = 3,       /* and as many again before a rule is called slow */
    MOST_SURVEYS = 4, /* of a collective: one held-up sample ends a survey early */
    LEAST_ROUNDS = 3,
    MOST_ROUNDS = 41,
    USUAL_MOST_BYTES = 4 << 20,
};

static const double always_affordable_seconds = 0.25; /* for a sample: a busy machine must not hide a rule */
static const double slow_at_one_size = 0.8;           /* fails a rule that does well on the whole */
static const double hopeless_speedup = 0.1; /* larger sizes would take such a rule far past the budget */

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

bool check_is_valid(const struct table *table, enum section buffers, struct check *check)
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

bool check_plan(const struct table *table, struct sampler *sampler, enum collective collective,
                const struct table_entry *entry, double seconds, struct check *checks, struct error *error)
{
    const size_t last_start = entry->rule_count > 1 ? entry->rules[entry->rule_count - 2].up_to_bytes : 0;
    const struct size_range range = {
        0, last_start < USUAL_MOST_BYTES || last_start > SIZE_MAX / 2 ? USUAL_MOST_BYTES : 2 * last_start};
    const double limit_seconds = fmax(always_affordable_seconds, survey_limit_seconds(seconds, 2) / 2);
    const bool on_host = sampler->family->buffers != SECTION_DEVICE;
    struct survey survey = {0};
    int surveys = 0;
    sampler->list(sampler, collective, &(const struct candidate *){NULL});
    for (const struct table_rule *rule = entry->rules; rule < entry->rules + entry->rule_count; rule++) {
        struct check *check = &checks[rule - entry->rules];
        *check = (struct check){collective, entry, .rule = rule};
        if (check_is_valid(table, sampler->family->buffers, check) && !choice_is_native(&rule->choice)) {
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

bool check_race(struct sampler *sampler, struct check *checks, size_t count, double seconds,
                struct error *error)
{
    struct check *const end = checks + count;
    double total_weight = 0;
    for (const struct check *check = checks; check < end; check++)
        for (int index = 0; index < check->size_count; index++)
            total_weight += sample_spec_weight(&check->specs[index]);
    for (int pass = 0; pass < 2 * PASSES; pass++)
        for (struct check *check = checks; check < end; check++)
            if ((pass < PASSES || is_slow(check)) &&
                !race_check(sampler, check, seconds / (PASSES + 1) / total_weight, error))
                return false;
    for (struct check *check = checks; check < end; check++)
        if (!check->fault[0] && is_slow(check))
            explain_slowness(check);
    return true;
}
