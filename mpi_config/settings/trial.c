#include "mpi_config/settings/trial.h"

#include "base/median.h"

#include <math.h>

const char *goal_name(enum goal goal)
{
    static const char *const names[GOAL_COUNT] = {"speed", "memory", "threads"};
    return names[goal];
}

const char *trial_status_name(enum trial_status status)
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

void trial_medians(const struct setting_trial *trial, int ranks, double figures[FIGURE_COUNT])
{
    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++) {
        double values[TRIAL_LAUNCH_CAPACITY];
        size_t count = 0;
        for (size_t index = 0; index < trial->launch_count; index++)
            if (trial->launches[index][FIGURE_RANKS] == ranks && !isnan(trial->launches[index][figure]))
                values[count++] = trial->launches[index][figure];
        figures[figure] = count ? median_above_zero(values, count) : NAN;
    }
}

int trial_next_size(const struct setting_trial *trial, int ranks)
{
    int next = 0;
    for (size_t index = 0; index < trial->launch_count; index++) {
        const int size = (int)trial->launches[index][FIGURE_RANKS];
        if (size > ranks && (!next || size < next))
            next = size;
    }
    return next;
}

bool trial_fit_memory(const struct setting_trial *trial, struct memory_fit *fit)
{
    double count = 0, sum_ranks = 0, sum_bytes = 0, sum_squares = 0, sum_products = 0;
    for (int ranks = 0; (ranks = trial_next_size(trial, ranks));) {
        double figures[FIGURE_COUNT];
        trial_medians(trial, ranks, figures);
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

bool trial_gains_are_real(double *gains, size_t count, double *median)
{
    bool always_ahead = true;
    for (size_t index = 0; index < count; index++)
        always_ahead &= gains[index] > 1;
    *median = median_above_zero(gains, count);
    return always_ahead && *median >= TRIAL_WORTHWHILE_GAIN;
}
