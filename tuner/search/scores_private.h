/* What the files that keep the standings, choose entrants and make picks share. Their constants are losses:
 * 0.03 is 3% of a call's time. */
#pragma once

#include "tuner/search/scores.h"

#include <math.h>
#include <string.h>

enum { NO_CANDIDATE = -1 };

static const double doubt = 0.04; /* about the mean of one race; divided by the weight */

static inline int candidate_called(const struct standings *standings, const char *choice)
{
    for (int candidate = 0; candidate < standings->candidate_count; candidate++)
        if (strcmp(standings->candidates[candidate].choice, choice) == 0)
            return candidate;
    return NO_CANDIDATE;
}

static inline bool is_sized(const struct standings *standings)
{
    return collective_traits[standings->series.collective].sized;
}

static inline bool may_run(const struct standings *standings, const struct size_standings *size,
                           int candidate)
{
    return standings->faults[candidate] == OUTCOME_OK && size->fittings[candidate].fit != FIT_NEVER;
}

static inline bool may_win(const struct standings *standings, const struct size_standings *size,
                           int candidate)
{
    return may_run(standings, size, candidate) && !standings->candidates[candidate].comparison_only;
}

/* NaN if it never ran at this size. */
static inline double mean_loss(const struct size_standings *size, int candidate)
{
    const struct standing *standing = &size->standings[candidate];
    return standing->weight > 0 ? standing->loss_sum / standing->weight : NAN;
}
