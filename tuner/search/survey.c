#include "tuner/search/survey.h"

#include "algos/shm/shm.h"
#include "job/ranks.h"

#include <math.h>
#include <stdlib.h>

enum {
    /* Programs make short calls in runs, where one overlaps the next, and long ones singly. */
    BATCH_CALLS = 32,
    BATCH_MOST_BYTES = 4096,
    LAP_LEAST_BYTES = 1024,
    TRIES = 4,
    LEAST_SAMPLES = 48,  /* a size: fewer cannot both search and confirm */
    AMPLE_SAMPLES = 200, /* a size: with more, closer sizes gain more than further samples */
};

static const double batch_most_seconds = 100e-6, warm_up_most_seconds = 2e-3, lap_most_seconds = 1.5e-3,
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
static bool time_native(struct track *track, struct course *course, int least_tries, struct error *error)
{
    const struct course single = *course;
    const double start = track->now(track);
    course->native_seconds = INFINITY;
    for (int tries = 0;
         tries < least_tries || (tries < TRIES && track->now(track) - start < retry_most_seconds); tries++) {
        const double before = track->now(track);
        double seconds;
        if (!track->sample(track, &single, false, &(const int){TRACK_NATIVE}, 1, &seconds, error))
            return false;
        if (isinf(seconds))
            return error_set(
                error, "the MPI's own %s gave a wrong result at %zu bytes; check the MPI and the network",
                collective_name(course->collective), course->bytes);
        course->native_seconds = fmin(course->native_seconds, seconds);
        /* The budget pays for noise too, so this is a mean. The first try pays for page faults as well. */
        const double spent = track->now(track) - before;
        course->sample_seconds = tries < 2 ? spent : (course->sample_seconds * (tries - 1) + spent) / tries;
    }
    return true;
}

/* A size that seems to cost more than a larger one was disturbed. */
static void level_out(struct survey *survey)
{
    for (int index = survey->count - 1; index > 0; index--) {
        struct course *smaller = &survey->courses[index - 1];
        smaller->native_seconds = fmin(smaller->native_seconds, smaller[1].native_seconds);
        smaller->sample_seconds = fmin(smaller->sample_seconds, smaller[1].sample_seconds);
    }
}

static double predict_sample_seconds(const struct survey *survey, size_t bytes)
{
    if (survey->count < 2)
        return 0;
    const struct course *last = &survey->courses[survey->count - 1], *before = last - 1;
    const double slope =
        (last->sample_seconds - before->sample_seconds) / (double)(last->bytes - before->bytes);
    return last->sample_seconds + slope * (double)(bytes - last->bytes);
}

bool survey_take(struct track *track, enum collective collective, struct size_range range,
                 double limit_seconds, struct survey *survey, struct error *error)
{
    size_t sizes[SURVEY_SIZE_CAPACITY];
    const int count = survey_grid(collective, range, 4, sizes);
    struct fitting *fittings = ranks_allocate(FAMILY_CANDIDATE_CAPACITY, sizeof *fittings);
    survey->ring_bytes = shm_ring_bytes(track->shape.ppn);
    bool ok = true;
    for (int index = 0; ok && index < count; index++) {
        if (sizes[index] > BATCH_MOST_BYTES && predict_sample_seconds(survey, sizes[index]) > limit_seconds)
            break;
        track->fit(track, collective, sizes[index], fittings);
        if (fittings[TRACK_NATIVE].fit == FIT_NEVER)
            break;
        struct course *course = &survey->courses[survey->count++];
        *course = (struct course){collective, sizes[index], .calls = 1};
        ok = time_native(track, course, index == 0 ? 2 : 1, error);
    }
    free(fittings);
    level_out(survey);
    return ok;
}

/* Algorithms share a ring in shared memory, and each leaves its lines in other caches, which can change the
 * next one's time twofold. So a warm-up goes once round the ring, where that is affordable. */
static int warm_up_calls(const struct survey *survey, const struct course *course)
{
    if (course->bytes > survey->ring_bytes || course->native_seconds > warm_up_most_seconds)
        return 0;
    if (course->bytes < LAP_LEAST_BYTES)
        return 2;
    return (int)ceil(
        fmin((double)survey->ring_bytes / (double)course->bytes, lap_most_seconds / course->native_seconds));
}

struct course survey_course(const struct survey *survey, size_t bytes)
{
    const struct course *above = survey->courses;
    while (above->bytes < bytes && above + 1 < survey->courses + survey->count)
        above++;
    const double scale = above->bytes ? (double)bytes / (double)above->bytes : 1;
    const struct course *below = above > survey->courses ? above - 1 : above;
    struct course course = {
        above->collective,
        bytes,
        .calls = 1,
        .native_seconds = fmax(below->native_seconds, scale * above->native_seconds),
        .sample_seconds = fmax(below->sample_seconds, scale * above->sample_seconds),
    };
    course.warm_up_calls = warm_up_calls(survey, &course);
    if (course.warm_up_calls) /* challengers take about half of native's time */
        course.sample_seconds +=
            course.sample_seconds + (course.warm_up_calls - 1) * course.native_seconds / 2;
    if (bytes <= BATCH_MOST_BYTES && course.native_seconds < batch_most_seconds) {
        course.calls = BATCH_CALLS;
        course.sample_seconds += BATCH_CALLS * course.native_seconds;
    }
    return course;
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
        const struct size_range range = {survey->courses[0].bytes, survey->courses[survey->count - 1].bytes};
        survey->chosen_count = survey_grid(survey->courses[0].collective, range, factor, survey->chosen);
        for (int index = 0; index < survey->chosen_count; index++)
            seconds += survey_course(survey, survey->chosen[index]).sample_seconds;
    }
    return seconds;
}

/* Of two sizes that cost the same the larger goes first: it is the rarer, and the more like the one below it.
 */
static bool drop_dearest_size(struct survey surveys[COLLECTIVE_COUNT])
{
    struct survey *dearest = NULL;
    double highest = 0;
    for (struct survey *survey = surveys; survey < surveys + COLLECTIVE_COUNT; survey++) {
        if (survey->count < 2)
            continue;
        const struct course *last = &survey->courses[survey->count - 1];
        const double price = last->sample_seconds * (double)last->bytes;
        if (price >= highest)
            dearest = survey, highest = price;
    }
    if (dearest)
        dearest->count--;
    return dearest;
}

double survey_choose(struct survey surveys[COLLECTIVE_COUNT], double seconds)
{
    double samples = seconds / choose_grid(surveys, 2);
    if (samples < AMPLE_SAMPLES)
        do
            samples = seconds / choose_grid(surveys, 4);
        while (samples < LEAST_SAMPLES && drop_dearest_size(surveys));
    return samples;
}
