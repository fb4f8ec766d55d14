/* Selects the candidate for each size of a series, from its scores. */
#pragma once

#include "tuner/search/scores.h"

/* Sets `selected` at every size. The selection minimizes the total loss over all sizes, with a penalty for
 * each change of candidate between adjacent sizes, so that the table has few rules. Confirming races can
 * exclude a candidate but never favour one. If scores_are_sized is false, all sizes get the same
 * candidate. */
void selection_update(struct scores *scores);

/* The number of confirming races that the selected candidate has had at this size. */
int selection_confirmations(const struct scores *scores, const struct size_scores *size);

/* Whether sizes `index` and `index + 1` have different selections, which differ enough in speed to make the
 * crossover worth locating. */
bool selection_has_crossover(const struct scores *scores, int index);

/* Stores one measurement per size in `winners`: the selected candidate's if its confirming races show a
 * significant gain, or else native's. Skips sizes without one, and returns the number stored. */
size_t selection_winners(const struct scores *scores, struct measurement *winners);
