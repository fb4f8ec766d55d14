#include "tuner/search/survey.h"

#include "algos/shm/arena.h"
#include "base/extremes.h"
#include "job/ranks.h"

#include <math.h>
#include <stdlib.h>

enum {
    /* Programs make short calls in runs, where one overlaps the next, and long ones singly. */
    BATCH_CALLS = 32,
    BATCH_MOST_BYTES = 4096,
    RING_PASS_LEAST_BYTES = 1024,
    TRIES = 4,
    LEAST_SAMPLES = 48,  /* per size: fewer cannot both search and confirm */
    AMPLE_SAMPLES = 200, /* per size: beyond this, more sizes help more than more samples */
};

static const double batch_most_seconds = 100e-6, warm_up_most_seconds = 2e-3, ring_pass_most_seconds = 1.5e-3,
                    retry_most_seconds = 0.03;

static size_t whole_doubles(size_t bytes)
{
    return bytes < sizeof(double) ? sizeof(double) : bytes - bytes % sizeof(double);
}

int survey_grid(enum collective collective, struct size_range range, size_t factor,
                size_t sizes[SURVEY_SIZE_CAPACITY])
{
    const bool has_data = collective_traits[collective].input != BUFFER_NONE;
    const size_t least = has_data ? whole_doubles(range.least_bytes) : 0;
    const size_t most = has_data ? whole_doubles(range.most_bytes) : 0;
    int count = 0;
    sizes[count++] = least;
    for (size_t bytes = 1; bytes && bytes < most; bytes *= factor)
        if (bytes > least)
            sizes[count++] = bytes;
    if (most > least)
        sizes[count++] = most;
    return count;
}

/* The first call between two ranks may have to connect them, so the least size is always repeated. */
static bool time_native(struct sampler *sampler, struct sample_spec *spec, int least_tries,
                        struct error *error)
{
    const struct sample_spec single = *spec;
    const double start = sampler->now(sampler);
    spec->native_seconds = INFINITY;
    for (int tries = 0;
         tries < least_tries || (tries < TRIES && sampler->now(sampler) - start < retry_most_seconds);
         tries++) {
        const double before = sampler->now(sampler);
        double seconds;
        if (!sampler->sample(sampler, &single, false, &(const int){CANDIDATE_NATIVE}, 1, &seconds, error))
            return false;
        if (isinf(seconds))
            return error_set(
                error, "the MPI's own %s gave a wrong result at %zu bytes; check the MPI and the network",
                collective_name(spec->collective), spec->bytes);
        spec->native_seconds = fmin(spec->native_seconds, seconds);
        /* The budget pays for noise too, so this is a mean. The first try pays for page faults as well. */
        const double spent = sampler->now(sampler) - before;
        spec->sample_seconds = tries < 2 ? spent : (spec->sample_seconds * (tries - 1) + spent) / tries;
    }
    return true;
}

/* A size that seems to cost more than a larger one was disturbed. */
static void level_out(struct survey *survey)
{
    for (int index = survey->count - 1; index > 0; index--) {
        struct sample_spec *smaller = &survey->specs[index - 1];
        smaller->native_seconds = fmin(smaller->native_seconds, smaller[1].native_seconds);
        smaller->sample_seconds = fmin(smaller->sample_seconds, smaller[1].sample_seconds);
    }
}

static double predict_sample_seconds(const struct survey *survey, size_t bytes)
{
    if (survey->count < 2)
        return 0;
    const struct sample_spec *last = &survey->specs[survey->count - 1], *before = last - 1;
    const double slope =
        (last->sample_seconds - before->sample_seconds) / (double)(last->bytes - before->bytes);
    return last->sample_seconds + slope * (double)(bytes - last->bytes);
}

/* The block at which bandwidth has taken over from latency. Between nodes that comes sooner with more peers.
 */
static size_t needed_bytes(const struct series *series)
{
    const struct shape shape = series->shape;
    enum { BLOCK_BYTES = 64 << 10, RANK_BYTES = 1 << 20 };
    if (series_has_sizes(series) || collective_traits[series->collective].input == BUFFER_NONE)
        return 0;
    size_t bytes = BLOCK_BYTES;
    while (shape.nodes > 1 && bytes > BATCH_MOST_BYTES && bytes * shape.nodes * shape.ppn > RANK_BYTES)
        bytes /= SURVEY_WIDEST_STEP;
    return bytes;
}

bool survey_suffices(const struct series *series, size_t least_bytes, size_t most_bytes)
{
    const size_t needed = needed_bytes(series);
    return !needed || (least_bytes <= SURVEY_LEAST_BYTES && most_bytes >= needed);
}

bool survey_take(struct sampler *sampler, enum collective collective, struct size_range range,
                 double limit_seconds, struct survey *survey, struct error *error)
{
    size_t sizes[SURVEY_SIZE_CAPACITY];
    survey->needed_bytes = needed_bytes(
        &(struct series){sampler->family->name, sampler->family->buffers, collective, sampler->shape});
    if (survey->needed_bytes)
        range = (struct size_range){SURVEY_LEAST_BYTES, most_of(range.most_bytes, survey->needed_bytes)};
    const int count = survey_grid(collective, range, SURVEY_WIDEST_STEP, sizes);
    struct eligibility *eligibilities = ranks_allocate(FAMILY_CANDIDATE_CAPACITY, sizeof *eligibilities);
    survey->ring_bytes =
        arena_plan(sampler->shape.ppn, TABLE_DEFAULT_MEMORY_BYTES, SIZE_MAX, false).rings[RING_DATA].bytes;
    bool ok = true;
    for (int index = 0; ok && index < count; index++) {
        if (sizes[index] > most_of(BATCH_MOST_BYTES, survey->needed_bytes) &&
            predict_sample_seconds(survey, sizes[index]) > limit_seconds)
            break;
        sampler->fit(sampler, collective, sizes[index], eligibilities);
        if (eligibilities[CANDIDATE_NATIVE].fit == FIT_NEVER)
            break;
        struct sample_spec *spec = &survey->specs[survey->count++];
        *spec = (struct sample_spec){collective, sizes[index], .calls = 1};
        ok = time_native(sampler, spec, index == 0 ? 2 : 1, error);
    }
    free(eligibilities);
    level_out(survey);
    return ok;
}

/* Algorithms share a ring in shared memory, and each leaves its lines in other caches, which can change the
 * next one's time twofold. So a warm-up goes once round the ring, where that is affordable. */
static int warm_up_calls(const struct survey *survey, const struct sample_spec *spec)
{
    if (spec->bytes > survey->ring_bytes || spec->native_seconds > warm_up_most_seconds)
        return 0;
    if (spec->bytes < RING_PASS_LEAST_BYTES)
        return 2;
    return (int)ceil(fmin((double)survey->ring_bytes / (double)spec->bytes,
                          ring_pass_most_seconds / spec->native_seconds));
}

struct sample_spec survey_sample_spec(const struct survey *survey, size_t bytes)
{
    const struct sample_spec *above = survey->specs;
    while (above->bytes < bytes && above + 1 < survey->specs + survey->count)
        above++;
    const double scale = above->bytes ? (double)bytes / (double)above->bytes : 1;
    const struct sample_spec *below = above > survey->specs ? above - 1 : above;
    struct sample_spec spec = {
        above->collective,
        bytes,
        .calls = 1,
        .native_seconds = fmax(below->native_seconds, scale * above->native_seconds),
        .sample_seconds = fmax(below->sample_seconds, scale * above->sample_seconds),
    };
    spec.warm_up_calls = warm_up_calls(survey, &spec);
    if (spec.warm_up_calls) /* challengers take about half of native's time */
        spec.sample_seconds += spec.sample_seconds + (spec.warm_up_calls - 1) * spec.native_seconds / 2;
    if (bytes <= BATCH_MOST_BYTES && spec.native_seconds < batch_most_seconds) {
        spec.calls = BATCH_CALLS;
        spec.sample_seconds += BATCH_CALLS * spec.native_seconds;
    }
    return spec;
}

double survey_limit_seconds(double seconds, int count)
{
    /* A few collectives may take most of the time between them, but no single one. */
    return seconds / LEAST_SAMPLES / fmax(1, count / 3.0);
}

/* What one sample of every size costs, with sizes `factor` apart up to the end of each survey. */
static double choose_grid(struct survey surveys[COLLECTIVE_COUNT], size_t factor)
{
    double seconds = 0;
    for (struct survey *survey = surveys; survey < surveys + COLLECTIVE_COUNT; survey++) {
        if (!survey->count)
            continue;
        const struct size_range range = {survey->specs[0].bytes, survey->specs[survey->count - 1].bytes};
        survey->chosen_count = survey_grid(survey->specs[0].collective, range, factor, survey->chosen);
        for (int index = 0; index < survey->chosen_count; index++)
            seconds += survey_sample_spec(survey, survey->chosen[index]).sample_seconds;
    }
    return seconds;
}

/* At equal cost the larger size is dropped first: it is rarer, and more like the size below it. The forms
 * with varying counts are rarer than the plain ones, and go a little earlier. */
static bool drop_costliest_size(struct survey surveys[COLLECTIVE_COUNT])
{
    struct survey *costliest = NULL;
    double highest = 0;
    for (struct survey *survey = surveys; survey < surveys + COLLECTIVE_COUNT; survey++) {
        if (survey->count < 2 || survey->specs[survey->count - 2].bytes < survey->needed_bytes)
            continue;
        const struct sample_spec *last = &survey->specs[survey->count - 1];
        const struct collective_traits *traits = &collective_traits[last->collective];
        const bool varies = traits->input == BUFFER_VARYING || traits->output == BUFFER_VARYING;
        const double cost = last->sample_seconds * (double)last->bytes * (varies ? 2 : 1);
        if (cost >= highest)
            costliest = survey, highest = cost;
    }
    if (costliest)
        costliest->count--;
    return costliest;
}

double survey_choose(struct survey surveys[COLLECTIVE_COUNT], double seconds)
{
    double samples = seconds / choose_grid(surveys, 2);
    if (samples < AMPLE_SAMPLES)
        do
            samples = seconds / choose_grid(surveys, SURVEY_WIDEST_STEP);
        while (samples < LEAST_SAMPLES && drop_costliest_size(surveys));
    return samples;
}
