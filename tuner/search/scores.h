/* Everything known about the candidates of one series, and what follows from it: whom to race next, and whom
 * to pick. It depends only on the measurements added, so a resumed run stands where the stopped one did. */
#pragma once

#include "tuner/measure/sampler.h"

#include <math.h>
#include <string.h>

enum { SCORES_SIZE_CAPACITY = 256 };

/* One candidate at one size. Its loss in a race is the logarithm of its time over the best time there. */
struct score {
    double weight; /* 1 for each race with enough samples; 0 if it never ran here */
    double loss_sum;
    double worst_deficit; /* its greatest loss beyond native's, or 0 */
};

struct size_scores {
    struct sample_spec spec;
    struct eligibility *eligibilities; /* for each candidate */
    struct score *scores;              /* likewise */
    struct measurements measurements;
    int selected;
};

struct scores {
    struct series series;
    const struct candidate *candidates;
    int candidate_count, size_count;
    int algorithm_of[FAMILY_CANDIDATE_CAPACITY];    /* the first candidate with the same algorithm */
    enum outcome faults[FAMILY_CANDIDATE_CAPACITY]; /* one fault bars all of an algorithm's candidates */
    struct size_scores sizes[SCORES_SIZE_CAPACITY]; /* ascending */
};

/* `candidates` must outlive the result. */
struct scores *scores_create(const struct series *series, const struct candidate *candidates, size_t count);
void scores_destroy(struct scores *scores); /* accepts NULL */

/* NULL if the size has not been added. */
struct size_scores *scores_find(struct scores *scores, size_t bytes);

/* The caller fills in the fittings. Moves the other sizes. NULL when there is no room. */
struct size_scores *scores_add_size(struct scores *scores, const struct sample_spec *spec);

/* The results of one race. Candidates that the family no longer has are ignored. */
void scores_add_race(struct scores *scores, struct size_scores *size, const struct measurement *results,
                     int count);

/* Bars the algorithm of a candidate that went wrong, hung or crashed. */
void scores_add_fault(struct scores *scores, const struct measurement *fault);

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
