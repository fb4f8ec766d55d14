/* Selects the candidate for each size of a series, from its scores. */
#pragma once

#include "tuner/search/scores.h"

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
