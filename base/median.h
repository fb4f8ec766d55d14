/* The median of measurements, among which zero means not measured. */
#pragma once

#include <stddef.h>

/* Reorders the values. 0 if none is above zero. */
double median_above_zero(double *values, size_t count);
