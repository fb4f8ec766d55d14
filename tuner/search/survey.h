/* A quick timing of the native collectives, from which the tuner chooses the message sizes that fit its
 * budget. */
#pragma once

#include "tuner/measure/sampler.h"

enum {
    SURVEY_SIZE_CAPACITY = 64,
    SURVEY_LEAST_BYTES = sizeof(double),
    SURVEY_WIDEST_STEP = 4, /* the largest factor between two neighbouring sizes of a run */
};

struct size_range {
    size_t least_bytes, most_bytes;
};

/* The survey of one collective. Starts zeroed. */
struct survey {
    int count, chosen_count;
    size_t needed_bytes; /* the sizes up to this are timed however short the time is */
    size_t ring_bytes;   /* of shared memory, at the sampler's shape */
    struct sample_spec specs[SURVEY_SIZE_CAPACITY]; /* as timed, ascending */
    size_t chosen[SURVEY_SIZE_CAPACITY];            /* the sizes to tune, ascending */
};

/* Fills `sizes` with the ends of the range, rounded to whole doubles, and the powers of `factor` between
 * them. For a barrier the only size is 0. Returns their number. */
int survey_grid(enum collective collective, struct size_range range, size_t factor,
                size_t sizes[SURVEY_SIZE_CAPACITY]);

/* A collective whose ranks share no size has one rule for all sizes. Returns false if the sizes from
 * `least_bytes` to `most_bytes` are too few to choose that rule, and true for every other collective. */
bool survey_suffices(const struct series *series, size_t least_bytes, size_t most_bytes);

/* Times native at increasing sizes, until the range ends, memory runs out or a sample would take more than
 * `limit_seconds`. `count` stays 0 if even the smallest size cannot run. The range is widened until
 * survey_suffices. */
bool survey_take(struct sampler *sampler, enum collective collective, struct size_range range,
                 double limit_seconds, struct survey *survey, struct error *error);

/* The sample spec for any size, interpolated between the surveyed sizes. */
struct sample_spec survey_sample_spec(const struct survey *survey, size_t bytes);

/* The `limit_seconds` for survey_take when `count` collectives share a budget of `seconds`. */
double survey_limit_seconds(double seconds, int count);

/* Chooses the sizes to tune for all collectives: fewer large ones when time is short, and more closely spaced
 * ones when it is ample. Returns the number of samples that the budget allows per size. */
double survey_choose(struct survey surveys[COLLECTIVE_COUNT], double seconds);
