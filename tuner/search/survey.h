/* A quick look at what native costs, from which the tuner sees how large and how many sizes it can afford. */
#pragma once

#include "tuner/measure/sampler.h"

enum { SURVEY_SIZE_CAPACITY = 64 };

struct size_range {
    size_t least_bytes, most_bytes;
};

/* One collective. Starts zeroed. */
struct survey {
    int count, chosen_count;
    size_t ring_bytes;                              /* of shared memory, at the track's shape */
    struct sample_spec specs[SURVEY_SIZE_CAPACITY]; /* as timed, ascending */
    size_t chosen[SURVEY_SIZE_CAPACITY];            /* the sizes to tune, ascending */
};

/* The ends of the range, in whole doubles, and the powers of `factor` between them; for a barrier, just 0. */
int survey_grid(enum collective collective, struct size_range range, size_t factor,
                size_t sizes[SURVEY_SIZE_CAPACITY]);

/* Times native at growing sizes, until the range or the memory ends or a sample would take more than
 * `limit_seconds`. The count stays 0 if not even the least size can run. */
bool survey_take(struct sampler *sampler, enum collective collective, struct size_range range,
                 double limit_seconds, struct survey *survey, struct error *error);

/* Interpolates. */
struct sample_spec survey_sample_spec(const struct survey *survey, size_t bytes);

/* The longest sample that may be worth surveying, when `count` collectives share `seconds`. */
double survey_limit_seconds(double seconds, int count);

/* Chooses the sizes of all collectives: fewer large ones when time is short, and closer ones when it is
 * ample. Returns how many samples each size can have. */
double survey_choose(struct survey surveys[COLLECTIVE_COUNT], double seconds);
