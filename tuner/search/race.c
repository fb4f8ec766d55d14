#include "tuner/search/race.h"

#include "job/ranks.h"
#include "tuner/search/significance.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    SURE_ROUNDS = 7,
    LEAST_RUNNERS = 3,  /* time alone never cuts the field below this */
    ROUNDS_IN_HAND = 3, /* the field is cut so that there is time for this many more */
};

static const double sure_seconds = 0.03;
static const double opening_share = 0.5; /* of the allowance, for the first round */

struct runner {
    int candidate;
    bool wrong;
    struct measurement so_far;
    double seconds[RACE_ROUND_CAPACITY]; /* by round */
};

struct field {
    struct track *track;
    const struct race *race;
    double start;
    int rounds, started, running;
    struct runner *runners;
    struct runner *order[FAMILY_CANDIDATE_CAPACITY]; /* the first `running` are still in the race */
    unsigned seed;
};

static double elapsed_seconds(const struct field *field)
{
    return field->track->now(field->track) - field->start;
}

static struct measurement summary_of(const struct runner *runner, int rounds)
{
    double seconds[RACE_ROUND_CAPACITY];
    struct measurement summary = {0};
    statistics_summarise(memcpy(seconds, runner->seconds, (size_t)rounds * sizeof *seconds), rounds,
                         &summary);
    return summary;
}

static bool sample(struct field *field, int first, int count, struct error *error)
{
    int entrants[FAMILY_CANDIDATE_CAPACITY] = {0};
    double seconds[FAMILY_CANDIDATE_CAPACITY];
    for (int index = 0; index < count; index++)
        entrants[index] = field->order[first + index]->candidate;
    if (!field->track->sample(field->track, field->race->course, field->rounds == 0, entrants, count, seconds,
                              error))
        return false;
    for (int index = 0; index < count; index++) {
        struct runner *runner = field->order[first + index];
        runner->seconds[field->rounds] = seconds[index];
        runner->wrong = isinf(seconds[index]);
        runner->so_far = summary_of(runner, field->rounds + 1);
    }
    return true;
}

static bool run_opening_round(struct field *field, struct error *error)
{
    const struct race *race = field->race;
    while (field->started < race->count && (race->keeps_all || field->started < LEAST_RUNNERS ||
                                            elapsed_seconds(field) < opening_share * race->seconds)) {
        if (!sample(field, field->started++, 1, error))
            return false;
    }
    field->running = field->started;
    return true;
}

/* A fixed order would give each runner the same predecessor's leftovers in the caches. */
static void shuffle(struct field *field)
{
    for (int index = field->running - 1; index > 0; index--) {
        const int other = rand_r(&field->seed) % (index + 1);
        struct runner *runner = field->order[index];
        field->order[index] = field->order[other];
        field->order[other] = runner;
    }
}

static int fastest_first(const void *left, const void *right)
{
    const struct runner *a = *(struct runner *const *)left, *b = *(struct runner *const *)right;
    if (a->wrong != b->wrong)
        return a->wrong - b->wrong;
    const double difference = statistics_typical_seconds(&a->so_far) - statistics_typical_seconds(&b->so_far);
    return (difference > 0) - (difference < 0);
}

/* Compares a runner's good samples with the leader's usual ones, by a margin that shrinks with the evidence.
 */
static bool clearly_loses(const struct runner *runner, const struct runner *leader, int rounds)
{
    return rounds >= 2 && runner->so_far.low_seconds > leader->so_far.seconds * (1.02 + 1.2 / rounds);
}

static void drop_losers(struct field *field, double affordable)
{
    qsort(field->order, (size_t)field->running, sizeof *field->order, fastest_first);
    int kept = 0;
    for (int index = 0; index < field->running; index++) {
        struct runner *runner = field->order[index];
        const bool in_time = kept < LEAST_RUNNERS || kept < affordable;
        if (!runner->wrong &&
            (field->race->keeps_all || (in_time && !clearly_loses(runner, field->order[0], field->rounds))))
            field->order[kept++] = runner;
    }
    field->running = kept;
}

/* A race that decides something must not rest on two samples that other processes may both have spoilt.
 * Samples that outlast several time slices need no such care. */
static bool has_enough(const struct field *field, double elapsed)
{
    return field->rounds >= field->race->least_rounds &&
           (!field->race->keeps_all || field->rounds >= SURE_ROUNDS || elapsed > sure_seconds);
}

static bool run_rounds(struct field *field, struct error *error)
{
    const struct race *race = field->race;
    if (!run_opening_round(field, error))
        return false;
    for (double round_start = 0;;) {
        field->rounds++;
        const double now = elapsed_seconds(field);
        const double samples_left = (race->seconds - now) / ((now - round_start) / field->running);
        drop_losers(field, samples_left / ROUNDS_IN_HAND);
        if (field->running < 2 || field->rounds >= race->most_rounds ||
            (has_enough(field, now) && samples_left < 0.5 * field->running))
            return true;
        round_start = now;
        shuffle(field);
        if (!sample(field, 0, field->running, error))
            return false;
    }
}

static struct measurement result_of(const struct runner *runner, const struct runner *native)
{
    if (runner->wrong)
        return (struct measurement){.outcome = OUTCOME_WRONG, .samples = runner->so_far.samples};
    struct measurement result = runner->so_far;
    const int shared_rounds =
        result.samples < native->so_far.samples ? result.samples : native->so_far.samples;
    const struct measurement theirs = summary_of(native, shared_rounds),
                             ours = summary_of(runner, shared_rounds);
    result.speedup = statistics_typical_seconds(&theirs) / statistics_typical_seconds(&ours);
    return result;
}

bool race_run(struct track *track, struct race *race, struct measurement *results, struct error *error)
{
    struct field field = {
        .track = track,
        .race = race,
        .start = track->now(track),
        .runners = ranks_allocate((size_t)race->count, sizeof *field.runners),
        .seed = (unsigned)race->course->bytes,
    };
    for (int index = 0; index < race->count; index++) {
        field.runners[index].candidate = race->entrants[index];
        field.order[index] = &field.runners[index];
    }
    const bool ok = run_rounds(&field, error);
    race->count = ok ? field.started : 0;
    for (int index = 0; index < race->count; index++) {
        results[index] = result_of(&field.runners[index], &field.runners[0]);
        results[index].bytes = race->course->bytes;
    }
    free(field.runners);
    return ok;
}
