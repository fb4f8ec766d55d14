#include "base/median.h"

#include <stdlib.h>

static int compare_descending(const void *left, const void *right)
{
    const double first = *(const double *)left, second = *(const double *)right;
    return (first < second) - (first > second);
}

double median_above_zero(double *values, size_t count)
{
    qsort(values, count, sizeof *values, compare_descending);
    while (count > 0 && values[count - 1] <= 0)
        count--;
    return count == 0 ? 0 : (values[(count - 1) / 2] + values[count / 2]) / 2;
}
