/* A trial holds all launches of one setting. These functions compute its statistics, without MPI or I/O. */
#pragma once

#include "db/settings.h"
#include "mpi_config/settings/candidates.h"

enum goal { GOAL_SPEED, GOAL_MEMORY, GOAL_THREADS, GOAL_COUNT };
enum trial_status { TRIAL_OK, TRIAL_UNAVAILABLE, TRIAL_CRASHED, TRIAL_HUNG };

enum {
    TRIAL_REPEAT_LIMIT = 30,
    TRIAL_SIZE_LIMIT = 16,
    TRIAL_LAUNCH_CAPACITY = 3 * TRIAL_REPEAT_LIMIT + TRIAL_SIZE_LIMIT,
};

/* The smallest gain for which a setting is recommended over the default. */
#define TRIAL_WORTHWHILE_GAIN 1.05

struct setting_trial {
    const struct setting *setting;
    enum trial_status status; /* of its first launch that failed */
    char detail[320];
    double launches[TRIAL_LAUNCH_CAPACITY][FIGURE_COUNT]; /* those that gave figures */
    size_t launch_count;
};

const char *goal_name(enum goal goal);
const char *trial_status_name(enum trial_status status);

/* The cost that a goal minimizes, or NaN if `figures` lacks it. */
double goal_cost(enum goal goal, const double *figures);

/* Fills each figure with its median over the launches of `ranks` ranks that have it, or with NaN. */
void trial_medians(const struct setting_trial *trial, int ranks, double figures[FIGURE_COUNT]);

/* The smallest job size above `ranks` that was launched, or 0. */
int trial_next_size(const struct setting_trial *trial, int ranks);

/* Fits a line of non-negative slope to the memory after traffic against job size, by least squares. Sets the
 * fit's two coefficients. Returns false with fewer than two job sizes. */
bool trial_fit_memory(const struct setting_trial *trial, struct memory_fit *fit);

/* Whether a challenger's lead is significant. Each gain is the default's cost over the challenger's in two
 * adjacent launches. The challenger must lead in every pair, with a median of at least TRIAL_WORTHWHILE_GAIN.
 * Reorders `gains`. */
bool trial_gains_are_real(double *gains, size_t count, double *median);
