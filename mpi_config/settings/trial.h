/* All launches of one setting, and what follows from them. No MPI and no input or output. */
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

/* The least gain that is worth leaving the default for. */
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

/* What a goal minimises. NaN where the figures do not say. */
double goal_cost(enum goal goal, const double *figures);

/* Fills each figure with its median over the launches of `ranks` ranks that have it, or with NaN. */
void trial_medians(const struct setting_trial *trial, int ranks, double figures[FIGURE_COUNT]);

/* The smallest job size above `ranks` that was launched, or 0. */
int trial_next_size(const struct setting_trial *trial, int ranks);

/* Least squares through the memory after traffic at each job size; never falling. Sets the line's two
 * coefficients, or returns false with fewer than two sizes. */
bool trial_fit_memory(const struct setting_trial *trial, struct memory_fit *fit);

/* Whether `gains`, each the default's cost over a challenger's in neighbouring launches, are beyond the
 * noise: the challenger is ahead in every pair, and by a worthwhile median. Reorders them. */
bool trial_gains_are_real(double *gains, size_t count, double *median);
