/* All launches of one setting, and what follows from them. No MPI and no input or output. */
#pragma once

#include "db/settings.h"
#include "mpi_config/settings/candidates.h"

enum goal { GOAL_SPEED, GOAL_MEMORY, GOAL_THREADS, GOAL_COUNT };
enum contender_status { CONTENDER_OK, CONTENDER_UNAVAILABLE, CONTENDER_CRASHED, CONTENDER_HUNG };

enum {
    CONTENDER_REPEAT_LIMIT = 30,
    CONTENDER_SIZE_LIMIT = 16,
    CONTENDER_LAUNCH_CAPACITY = 3 * CONTENDER_REPEAT_LIMIT + CONTENDER_SIZE_LIMIT,
};

/* The least gain that is worth leaving the default for. */
#define CONTENDER_WORTHWHILE_GAIN 1.05

struct contender {
    const struct setting *setting;
    enum contender_status status; /* of its first launch that failed */
    char detail[320];
    double launches[CONTENDER_LAUNCH_CAPACITY][FIGURE_COUNT]; /* those that gave figures */
    size_t launch_count;
};

const char *goal_name(enum goal goal);
const char *contender_status_name(enum contender_status status);

/* What a goal minimises. NaN where the figures do not say. */
double goal_cost(enum goal goal, const double *figures);

/* Fills each figure with its median over the launches of `ranks` ranks that have it, or with NaN. */
void contender_medians(const struct contender *contender, int ranks, double figures[FIGURE_COUNT]);

/* The smallest job size above `ranks` that was launched, or 0. */
int contender_next_size(const struct contender *contender, int ranks);

/* Least squares through the memory after traffic at each job size; never falling. Sets the line's two
 * coefficients, or returns false with fewer than two sizes. */
bool contender_fit_memory(const struct contender *contender, struct memory_fit *fit);

/* Whether `gains`, each the default's cost over a challenger's in neighbouring launches, are beyond the
 * noise: the challenger is ahead in every pair, and by a worthwhile median. Reorders them. */
bool contender_gains_are_real(double *gains, size_t count, double *median);
