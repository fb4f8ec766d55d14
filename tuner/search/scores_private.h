/* What the files that keep the standings, choose entrants and make picks share. Their constants are losses:
 * 0.03 is 3% of a call's time. */
#pragma once

#include "tuner/search/scores.h"

#include <math.h>
#include <string.h>

enum { NO_CANDIDATE = -1 };

static const double race_uncertainty = 0.04; /* about the mean of one race; divided by the weight */

static inline int scores_find_candidate(const struct scores *scores, const char *choice)
{
    for (int candidate = 0; candidate < scores->candidate_count; candidate++)
        if (strcmp(scores->candidates[candidate].choice, choice) == 0)
            return candidate;
    return NO_CANDIDATE;
}

static inline bool scores_are_sized(const struct scores *scores)
{
    return collective_traits[scores->series.collective].sized;
}

static inline bool scores_may_run(const struct scores *scores, const struct size_scores *size, int candidate)
{
    return scores->faults[candidate] == OUTCOME_OK && size->eligibilities[candidate].fit != FIT_NEVER;
}

static inline bool scores_may_win(const struct scores *scores, const struct size_scores *size, int candidate)
{
    return scores_may_run(scores, size, candidate) && !scores->candidates[candidate].comparison_only;
}

/* NaN if it never ran at this size. */
static inline double scores_mean_loss(const struct size_scores *size, int candidate)
{
    const struct score *score = &size->scores[candidate];
    return score->weight > 0 ? score->loss_sum / score->weight : NAN;
}
