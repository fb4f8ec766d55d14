#include "cli/output/bench_summary.h"

#include "base/median.h"
#include "base/quantity.h"
#include "job/site.h"

#include <math.h>

static double geometric_mean(const double *values, size_t count)
{
    double log_sum = 0, measured = 0;
    for (size_t index = 0; index < count; index++)
        if (values[index] > 0)
            log_sum += log(values[index]), measured++;
    return measured ? exp(log_sum / measured) : 0;
}

/* Returns the number of its cases that were measured. */
static int print_collective(const struct bench_result *launches, int count, enum collective collective,
                            double *worst)
{
    double medians[BENCH_SIZE_COUNT], values[BENCH_LAUNCH_LIMIT];
    int measured = 0;
    for (int size = 0; size < BENCH_SIZE_COUNT; size++) {
        for (int launch = 0; launch < count; launch++)
            values[launch] = launches[launch].speedups[collective][size];
        medians[size] = median_above_zero(values, (size_t)count);
        measured += medians[size] > 0;
        *worst = medians[size] > 0 ? fmin(*worst, medians[size]) : *worst;
    }
    if (!measured)
        return 0;
    printf("%-21s", collective_name(collective));
    for (int size = 0; size < BENCH_SIZE_COUNT; size++)
        medians[size] > 0 ? printf(" %6.2f", medians[size]) : printf(" %6s", "-");
    printf(" %7.2fx\n", geometric_mean(medians, BENCH_SIZE_COUNT));
    return measured;
}

void bench_summary_print(const struct bench_result *launches, int count)
{
    struct table_cluster here;
    site_describe(NULL, &here);
    printf("Speed-ups over %s's own collectives, on %d x %d ranks (nodes x ranks a node):\n\n%-21s", here.mpi,
           launches->shape.nodes, launches->shape.ppn, "collective");
    for (int size = 0; size < BENCH_SIZE_COUNT; size++)
        printf(" %6s", QUANTITY_TEXT(QUANTITY_SIZE, (double)bench_size(size)));
    printf(" %8s\n", "geomean");
    double worst = INFINITY, means[BENCH_LAUNCH_LIMIT], least = INFINITY, most = 0;
    int measured = 0;
    for (enum collective collective = 0; collective < BENCH_COLLECTIVE_COUNT; collective++)
        measured += print_collective(launches, count, collective, &worst);
    for (int launch = 0; launch < count; launch++) {
        double log_sum = 0, cases = 0;
        for (enum collective collective = 0; collective < BENCH_COLLECTIVE_COUNT; collective++)
            for (int size = 0; size < BENCH_SIZE_COUNT; size++)
                if (launches[launch].speedups[collective][size] > 0)
                    log_sum += log(launches[launch].speedups[collective][size]), cases++;
        means[launch] = exp(log_sum / fmax(1, cases));
        least = fmin(least, means[launch]);
        most = fmax(most, means[launch]);
    }
    printf("\nGeometric mean of %d cases: %.2fx", measured, median_above_zero(means, (size_t)count));
    if (count > 1)
        printf(", the median of %d launches, which range from %.2fx to %.2fx", count, least, most);
    printf(". The worst case is %.2fx.\n", worst);
    if (count == 1)
        puts("Launches differ. For the median and range of several, run 'tutti bench' bare, or with "
             "--launcher.");
    if (measured < launches->case_count)
        printf("%d cases were too slow or too large for this job; a larger --budget goes further.\n",
               launches->case_count - measured);
}
