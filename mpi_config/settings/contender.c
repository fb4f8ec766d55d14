#include "mpi_config/settings/contender.h"

#include "base/median.h"

#include <math.h>

const char *goal_name(enum goal goal)
{
    static const char *const names[GOAL_COUNT] = {"speed", "memory", "threads"};
    return names[goal];
}

const char *contender_status_name(enum contender_status status)
{
    static const char *const names[] = {"ok", "unavailable", "crashed", "hung"};
    return names[status];
}

double goal_cost(enum goal goal, const double *figures)
{
    if (goal == GOAL_THREADS)
        return 1 / sqrt(figures[FIGURE_SEPARATE_MESSAGES] * figures[FIGURE_SEPARATE_COLLECTIVES]);
    return figures[goal == GOAL_MEMORY ? FIGURE_TRAFFIC_PSS_BYTES : FIGURE_MIX_SECONDS];
}

void contender_medians(const struct contender *contender, int ranks, double figures[FIGURE_COUNT])
{
    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++) {
        double values[CONTENDER_LAUNCH_CAPACITY];
        size_t count = 0;
        for (size_t index = 0; index < contender->launch_count; index++)
            if (contender->launches[index][FIGURE_RANKS] == ranks &&
                !isnan(contender->launches[index][figure]))
                values[count++] = contender->launches[index][figure];
        figures[figure] = count ? median_above_zero(values, count) : NAN;
    }
}

int contender_next_size(const struct contender *contender, int ranks)
{
    int next = 0;
    for (size_t index = 0; index < contender->launch_count; index++) {
        const int size = (int)contender->launches[index][FIGURE_RANKS];
        if (size > ranks && (!next || size < next))
            next = size;
    }
    return next;
}

bool contender_fit_memory(const struct contender *contender, struct memory_fit *fit)
{
    double count = 0, sum_ranks = 0, sum_bytes = 0, sum_squares = 0, sum_products = 0;
    for (int ranks = 0; (ranks = contender_next_size(contender, ranks));) {
        double figures[FIGURE_COUNT];
        contender_medians(contender, ranks, figures);
        const double bytes = figures[FIGURE_TRAFFIC_PSS_BYTES];
        if (isnan(bytes))
            continue;
        count++;
        sum_ranks += ranks;
        sum_bytes += bytes;
        sum_squares += (double)ranks * ranks;
        sum_products += ranks * bytes;
    }
    if (count < 2)
        return false;
    fit->bytes_per_peer = fmax(0, (count * sum_products - sum_ranks * sum_bytes) /
                                      (count * sum_squares - sum_ranks * sum_ranks));
    fit->base_bytes = (sum_bytes - fit->bytes_per_peer * sum_ranks) / count;
    return true;
}

bool contender_gains_are_real(double *gains, size_t count, double *median)
{
    bool always_ahead = true;
    for (size_t index = 0; index < count; index++)
        always_ahead &= gains[index] > 1;
    *median = median_above_zero(gains, count);
    return always_ahead && *median >= CONTENDER_WORTHWHILE_GAIN;
}
