/* Medians and quartiles of timings, and whether a speed-up stands out from their spread. */
#pragma once

#include "db/results.h"

/* Sorts the samples, of which there is at least one, and sets the count, the median and the quartiles. Of two
 * middle values the median is the lower, because noise only ever adds time. */
void significance_summarise(double *seconds, int count, struct measurement *measurement);

/* What candidates are compared by: the median, unless it lies far above the lower quartile. Then other
 * processes have spoilt half of the samples, and the rest say more about the candidate. */
double significance_typical_seconds(const struct measurement *measurement);

/* What several races, at different times, say about one challenger against native. Starts zeroed. */
struct significance {
    int races;
    double gain_sum, variance_sum; /* of the logarithm of the speed-up */
    double worst_bound;            /* the lowest, over the races, of the most that the gain may have been */
};

void significance_add(struct significance *significance, const struct measurement *challenger,
                      const struct measurement *native);

/* The geometric mean; 1 without any race. */
double significance_speedup(const struct significance *significance);

/* Faster on the whole, by more than the noise. */
bool significance_wins(const struct significance *significance);

/* Clearly slower in one of the races. */
bool significance_lost_a_race(const struct significance *significance);

/* Slower on the whole by more than the noise, and by enough to matter. */
bool significance_loses(const struct significance *significance);
