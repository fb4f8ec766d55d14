/* The floating-point sum that shared-memory reductions and TUTTI_REPRODUCIBLE promise, worked out locally. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* An inexact number of any magnitude, so that the order of a sum shows in its bits. */
static inline double fixed_sum_operand(int rank, size_t index)
{
    const uint64_t bits = ((uint64_t)rank * 1000003 + index + 1) * 0x9e3779b97f4a7c15U;
    return (double)(int32_t)(bits >> 32) / 3e9 * (double)(1 << (bits >> 8 & 15));
}

/* Of the operands of `count` ranks from `first` on. */
static inline double fixed_sum(int first, int count, size_t index)
{
    if (count == 1)
        return fixed_sum_operand(first, index);
    const int left = 1 << (31 - __builtin_clz((unsigned)count - 1));
    return fixed_sum(first, left, index) + fixed_sum(first + left, count - left, index);
}
