/* The accumulated race results of one series, from which shortlist.h and selection.h decide. Scores depend
 * only on the measurements added, so a resumed run rebuilds them from the database. */
#pragma once

#include "tuner/measure/sampler.h"

#include <math.h>
#include <string.h>

enum { SCORES_SIZE_CAPACITY = 256 };

/* One candidate at one size. Its loss in a race is log(its time / the best time in that race), so a loss of
 * 0.03 means about 3% slower than the best. */
struct score {
    double weight; /* 1 per race with enough samples; 0 if it never ran at this size */
    double loss_sum;
    double worst_deficit; /* the most by which its loss exceeded native's in a race, or 0 */
};

struct size_scores {
    struct sample_spec spec;
    struct eligibility *eligibilities; /* one per candidate */
    struct score *scores;              /* likewise */
    struct measurements measurements;
    int selected;
};

struct scores {
    struct series series;
    const struct candidate *candidates;
    int candidate_count, size_count;
    int algorithm_of[FAMILY_CANDIDATE_CAPACITY];    /* the first candidate with the same algorithm */
    enum outcome faults[FAMILY_CANDIDATE_CAPACITY]; /* one fault excludes all candidates of that algorithm */
    struct size_scores sizes[SCORES_SIZE_CAPACITY]; /* ascending */
};

/* Creates empty scores. `candidates` must outlive them. */
struct scores *scores_create(const struct series *series, const struct candidate *candidates, size_t count);

/* Frees the scores, which may be NULL. */
void scores_destroy(struct scores *scores);

/* Returns a size's scores, or NULL if it has not been added. */
struct size_scores *scores_find(struct scores *scores, size_t bytes);

/* Adds a size, whose `eligibilities` the caller then fills in. Invalidates pointers to the other sizes.
 * Returns NULL at SCORES_SIZE_CAPACITY. */
struct size_scores *scores_add_size(struct scores *scores, const struct sample_spec *spec);

/* Adds the results of one race. Candidates that the family no longer has are ignored. */
void scores_add_race(struct scores *scores, struct size_scores *size, const struct measurement *results,
                     int count);

/* Excludes the algorithm of a candidate that gave a wrong result, hung or crashed. */
void scores_add_fault(struct scores *scores, const struct measurement *fault);

enum { NO_CANDIDATE = -1 };

/* The assumed error of the loss from a single race. It shrinks with a score's weight. */
static const double race_uncertainty = 0.04;

/* The index of the candidate with this choice, or NO_CANDIDATE. */
static inline int scores_find_candidate(const struct scores *scores, const char *choice)
{
    for (int candidate = 0; candidate < scores->candidate_count; candidate++)
        if (strcmp(scores->candidates[candidate].choice, choice) == 0)
            return candidate;
    return NO_CANDIDATE;
}

/* If not, one rule must cover all sizes. */
static inline bool scores_are_sized(const struct scores *scores)
{
    return series_has_sizes(&scores->series);
}

static inline bool scores_may_run(const struct scores *scores, const struct size_scores *size, int candidate)
{
    return scores->faults[candidate] == OUTCOME_OK && size->eligibilities[candidate].fit != FIT_NEVER;
}

static inline bool scores_may_win(const struct scores *scores, const struct size_scores *size, int candidate)
{
    return scores_may_run(scores, size, candidate) && !scores->candidates[candidate].comparison_only;
}

/* A candidate's weighted mean loss, or NaN if it never ran at this size. */
static inline double scores_mean_loss(const struct size_scores *size, int candidate)
{
    const struct score *score = &size->scores[candidate];
    return score->weight > 0 ? score->loss_sum / score->weight : NAN;
}
