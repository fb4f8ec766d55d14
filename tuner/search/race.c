#include "tuner/search/race.h"

#include "job/ranks.h"
#include "tuner/search/significance.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    SURE_ROUNDS = 7,
    LEAST_ENTRIES = 3,     /* lack of time never leaves fewer candidates than this */
    ROUNDS_IN_RESERVE = 3, /* candidates are dropped to leave time for this many more rounds */
};

static const double sure_seconds = 0.03;
static const double opening_share = 0.5; /* of the time limit, for the first round */

/* A candidate is dropped once it is slower than the leader by the ratio plus the margin over the rounds. */
static const double settled_drop_ratio = 1.02, early_drop_margin = 1.2;

struct race_entry {
    int candidate;
    bool wrong;
    struct measurement so_far;
    double seconds[RACE_ROUND_CAPACITY]; /* by round */
};

struct race_state {
    struct sampler *sampler;
    const struct race *race;
    double start;
    int rounds, started, running;
    struct race_entry *entries;
    struct race_entry *order[FAMILY_CANDIDATE_CAPACITY]; /* the first `running` are still in the race */
    unsigned seed;
};

static double elapsed_seconds(const struct race_state *state)
{
    return state->sampler->now(state->sampler) - state->start;
}

static struct measurement summary_of(const struct race_entry *entry, int rounds)
{
    double seconds[RACE_ROUND_CAPACITY];
    struct measurement summary = {0};
    significance_summarise(memcpy(seconds, entry->seconds, (size_t)rounds * sizeof *seconds), rounds,
                           &summary);
    return summary;
}

static bool sample(struct race_state *state, int first, int count, struct error *error)
{
    int shortlist[FAMILY_CANDIDATE_CAPACITY] = {0};
    double seconds[FAMILY_CANDIDATE_CAPACITY];
    for (int index = 0; index < count; index++)
        shortlist[index] = state->order[first + index]->candidate;
    if (!state->sampler->sample(state->sampler, state->race->spec, state->rounds == 0, shortlist, count,
                                seconds, error))
        return false;
    for (int index = 0; index < count; index++) {
        struct race_entry *entry = state->order[first + index];
        entry->seconds[state->rounds] = seconds[index];
        entry->wrong = isinf(seconds[index]);
        entry->so_far = summary_of(entry, state->rounds + 1);
    }
    return true;
}

static bool run_opening_round(struct race_state *state, struct error *error)
{
    const struct race *race = state->race;
    while (state->started < race->count && (race->keeps_all || state->started < LEAST_ENTRIES ||
                                            elapsed_seconds(state) < opening_share * race->seconds)) {
        if (!sample(state, state->started++, 1, error))
            return false;
    }
    state->running = state->started;
    return true;
}

/* In a fixed order, each candidate would always inherit the same predecessor's cache contents. */
static void shuffle(struct race_state *state)
{
    for (int index = state->running - 1; index > 0; index--) {
        const int other = rand_r(&state->seed) % (index + 1);
        struct race_entry *entry = state->order[index];
        state->order[index] = state->order[other];
        state->order[other] = entry;
    }
}

static int fastest_first(const void *left, const void *right)
{
    const struct race_entry *a = *(struct race_entry *const *)left, *b = *(struct race_entry *const *)right;
    if (a->wrong != b->wrong)
        return a->wrong - b->wrong;
    const double difference =
        significance_typical_seconds(&a->so_far) - significance_typical_seconds(&b->so_far);
    return (difference > 0) - (difference < 0);
}

/* Compares a candidate's lower quartile with the leader's median, by a margin that shrinks with more
 * rounds. */
static bool clearly_loses(const struct race_entry *entry, const struct race_entry *leader, int rounds)
{
    return rounds >= 2 && entry->so_far.low_seconds >
                              leader->so_far.seconds * (settled_drop_ratio + early_drop_margin / rounds);
}

static void drop_losers(struct race_state *state, double affordable)
{
    qsort(state->order, (size_t)state->running, sizeof *state->order, fastest_first);
    int kept = 0;
    for (int index = 0; index < state->running; index++) {
        struct race_entry *entry = state->order[index];
        const bool in_time = kept < LEAST_ENTRIES || kept < affordable;
        if (!entry->wrong &&
            (state->race->keeps_all || (in_time && !clearly_loses(entry, state->order[0], state->rounds))))
            state->order[kept++] = entry;
    }
    state->running = kept;
}

/* A race that decides something must not rest on two samples that other processes may both have spoilt.
 * Samples that outlast several time slices need no such care. */
static bool has_enough(const struct race_state *state, double elapsed)
{
    return state->rounds >= state->race->least_rounds &&
           (!state->race->keeps_all || state->rounds >= SURE_ROUNDS || elapsed > sure_seconds);
}

static bool run_rounds(struct race_state *state, struct error *error)
{
    const struct race *race = state->race;
    if (!run_opening_round(state, error))
        return false;
    for (double round_start = 0;;) {
        state->rounds++;
        const double now = elapsed_seconds(state);
        const double samples_left = (race->seconds - now) / ((now - round_start) / state->running);
        drop_losers(state, samples_left / ROUNDS_IN_RESERVE);
        if (state->running < 2 || state->rounds >= race->most_rounds ||
            (has_enough(state, now) && samples_left < 0.5 * state->running))
            return true;
        round_start = now;
        shuffle(state);
        if (!sample(state, 0, state->running, error))
            return false;
    }
}

static struct measurement result_of(const struct race_entry *entry, const struct race_entry *native)
{
    if (entry->wrong)
        return (struct measurement){.outcome = OUTCOME_WRONG, .samples = entry->so_far.samples};
    struct measurement result = entry->so_far;
    const int shared_rounds =
        result.samples < native->so_far.samples ? result.samples : native->so_far.samples;
    const struct measurement theirs = summary_of(native, shared_rounds),
                             ours = summary_of(entry, shared_rounds);
    result.speedup = significance_typical_seconds(&theirs) / significance_typical_seconds(&ours);
    return result;
}

bool race_run(struct sampler *sampler, struct race *race, struct measurement *results, struct error *error)
{
    struct race_state state = {
        .sampler = sampler,
        .race = race,
        .start = sampler->now(sampler),
        .entries = ranks_allocate((size_t)race->count, sizeof *state.entries),
        .seed = (unsigned)race->spec->bytes,
    };
    for (int index = 0; index < race->count; index++) {
        state.entries[index].candidate = race->shortlist[index];
        state.order[index] = &state.entries[index];
    }
    const bool ok = run_rounds(&state, error);
    race->count = ok ? state.started : 0;
    for (int index = 0; index < race->count; index++) {
        results[index] = result_of(&state.entries[index], &state.entries[0]);
        results[index].bytes = race->spec->bytes;
    }
    free(state.entries);
    return ok;
}
