#include "tuner/search/significance.h"

#include <math.h>
#include <stdlib.h>

static const double least_gain = 0.015;     /* worth a rule */
static const double tolerated_loss = 0.08;  /* about what two launches of one program differ by */
static const double least_deviation = 0.03; /* of a sample: two or three may agree by chance */
static const double widest_spread = 1.3;    /* of the median over the lower quartile, on a quiet machine */

static int ascending(const void *left, const void *right)
{
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

void significance_summarise(double *seconds, int count, struct measurement *measurement)
{
    qsort(seconds, (size_t)count, sizeof *seconds, ascending);
    const int quarter = (count - 1) / 4;
    measurement->samples = count;
    measurement->seconds = seconds[(count - 1) / 2];
    measurement->low_seconds = seconds[quarter];
    measurement->high_seconds = seconds[3 * (count - 1) / 4];
}

double significance_typical_seconds(const struct measurement *measurement)
{
    return fmin(measurement->seconds, widest_spread * measurement->low_seconds);
}

/* The variance of a median's logarithm. The lower quartile gives the scale: other processes stretch the upper
 * one by whole time slices, which moves the median very little. */
static double variance_of_median(const struct measurement *measurement)
{
    const double below = log(significance_typical_seconds(measurement) / measurement->low_seconds);
    const double above = log(measurement->high_seconds / measurement->seconds);
    const double quartile_range = below + fmin(above, 3 * below + 0.1);
    const double deviation = fmax(quartile_range / 1.35, least_deviation);
    return M_PI_2 * deviation * deviation / measurement->samples;
}

void significance_add(struct significance *significance, const struct measurement *challenger,
                      const struct measurement *native)
{
    const double gain = log(challenger->speedup);
    const double variance = variance_of_median(challenger) + variance_of_median(native);
    const double bound = gain + 2 * sqrt(variance);
    significance->worst_bound = significance->races++ ? fmin(significance->worst_bound, bound) : bound;
    significance->gain_sum += gain;
    significance->variance_sum += variance;
}

double significance_speedup(const struct significance *significance)
{
    return significance->races ? exp(significance->gain_sum / significance->races) : 1;
}

bool significance_wins(const struct significance *significance)
{
    return significance->gain_sum - 2.5 * sqrt(significance->variance_sum) > least_gain * significance->races;
}

bool significance_lost_a_race(const struct significance *significance)
{
    return significance->worst_bound < -tolerated_loss;
}

bool significance_loses(const struct significance *significance)
{
    return significance->gain_sum + 2 * sqrt(significance->variance_sum) <
           -tolerated_loss * significance->races;
}
