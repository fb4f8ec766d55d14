/* The median of measurements, where zero means "not measured". */
#pragma once

#include <stddef.h>

/* Returns the median of the positive values, or 0 if there are none. Reorders `values`. */
double median_above_zero(double *values, size_t count);
