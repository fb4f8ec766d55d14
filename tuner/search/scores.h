/* Everything known about the candidates of one series, and what follows from it: whom to race next, and whom
 * to pick. It depends only on the measurements added, so a resumed run stands where the stopped one did. */
#pragma once

#include "tuner/search/race.h"

enum { STANDINGS_SIZE_CAPACITY = 256 };

/* One candidate at one size. Its loss in a race is the logarithm of its time over the best time there. */
struct standing {
    double weight; /* 1 for each race with enough samples; 0 if it never ran here */
    double loss_sum;
    double worst_deficit; /* its greatest loss beyond native's, or 0 */
};

struct size_standings {
    struct course course;
    struct fitting *fittings;   /* for each candidate */
    struct standing *standings; /* likewise */
    struct measurements measurements;
    int pick;
};

struct standings {
    struct series series;
    const struct candidate *candidates;
    int candidate_count, size_count;
    int algorithm_of[FAMILY_CANDIDATE_CAPACITY];    /* the first candidate with the same algorithm */
    enum outcome faults[FAMILY_CANDIDATE_CAPACITY]; /* one fault bars all of an algorithm's candidates */
    struct size_standings sizes[STANDINGS_SIZE_CAPACITY]; /* ascending */
};

/* `candidates` must outlive the result. */
struct standings *standings_create(const struct series *series, const struct candidate *candidates,
                                   size_t count);
void standings_destroy(struct standings *standings); /* accepts NULL */

/* NULL if the size has not been added. */
struct size_standings *standings_find(struct standings *standings, size_t bytes);

/* The caller fills in the fittings. Moves the other sizes. NULL when there is no room. */
struct size_standings *standings_add_size(struct standings *standings, const struct course *course);

/* The results of one race. Candidates that the family no longer has are ignored. */
void standings_add_race(struct standings *standings, struct size_standings *size,
                        const struct measurement *results, int count);

/* Bars the algorithm of a candidate that went wrong, hung or crashed. */
void standings_add_fault(struct standings *standings, const struct measurement *fault);

/* Fill in a race's entrants: all that are worth searching at a size, or the `limit` that may yet win there.
 */
void standings_enter_search(const struct standings *standings, const struct size_standings *size,
                            struct race *race);
void standings_enter_final(const struct standings *standings, const struct size_standings *size, int limit,
                           struct race *race);

/* Sets every size's pick: the candidates that lose least, changing as seldom as is worth it. A confirming
 * race can only rule one out. A collective without a shared size gets one pick for all. */
void standings_pick(struct standings *standings);

/* How many confirming races the pick has had. */
int standings_confirmations(const struct standings *standings, const struct size_standings *size);

/* Whether it matters where between sizes `index` and `index + 1` the pick changes. */
bool standings_has_crossover(const struct standings *standings, int index);

/* Each size's pick if the confirming races bear it out, else native, as a stored measurement. Returns the
 * number of sizes that have one. */
size_t standings_winners(const struct standings *standings, struct measurement *winners);
