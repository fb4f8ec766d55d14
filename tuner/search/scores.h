/* Everything known about the candidates of one series, and what follows from it: whom to race next, and whom
 * to pick. It depends only on the measurements added, so a resumed run stands where the stopped one did. */
#pragma once

#include "tuner/search/race.h"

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

/* Fill in a race's entrants: all that are worth searching at a size, or the `limit` that may yet win there.
 */
void shortlist_for_search(const struct scores *scores, const struct size_scores *size, struct race *race);
void shortlist_for_final(const struct scores *scores, const struct size_scores *size, int limit,
                         struct race *race);

/* Sets every size's pick: the candidates that lose least, changing as seldom as is worth it. A confirming
 * race can only rule one out. A collective without a shared size gets one pick for all. */
void selection_update(struct scores *scores);

/* How many confirming races the pick has had. */
int selection_confirmations(const struct scores *scores, const struct size_scores *size);

/* Whether it matters where between sizes `index` and `index + 1` the pick changes. */
bool selection_has_crossover(const struct scores *scores, int index);

/* Each size's pick if the confirming races bear it out, else native, as a stored measurement. Returns the
 * number of sizes that have one. */
size_t selection_winners(const struct scores *scores, struct measurement *winners);
