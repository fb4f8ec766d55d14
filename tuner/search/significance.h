/* Medians and quartiles of timings, and tests of whether a speed-up exceeds their noise. */
#pragma once

#include "db/results.h"

/* Sorts the samples and sets the measurement's count, median and quartiles. `count` is at least 1. For an
 * even count the median is the lower middle value, because noise only adds time. */
void significance_summarise(double *seconds, int count, struct measurement *measurement);

/* The time by which candidates are compared. It is the median, unless that is far above the lower quartile:
 * then other processes have disturbed half of the samples, and it is derived from the quartile. */
double significance_typical_seconds(const struct measurement *measurement);

/* The combined evidence from several races of one challenger against native. Starts zeroed. */
struct significance {
    int races;
    double gain_sum, variance_sum; /* of the logarithm of the speed-up */
    double worst_bound;            /* the lowest upper confidence bound on the gain in any race */
};

/* Adds one race. */
void significance_add(struct significance *significance, const struct measurement *challenger,
                      const struct measurement *native);

/* The geometric mean of the speed-ups; 1 if there are no races. */
double significance_speedup(const struct significance *significance);

/* Whether the challenger is faster overall, by more than the noise. */
bool significance_wins(const struct significance *significance);

/* Whether the challenger was clearly slower in any one race. */
bool significance_lost_a_race(const struct significance *significance);

/* Whether the challenger is slower overall, by more than the noise and by enough to matter. */
bool significance_loses(const struct significance *significance);
