/* Decides which candidates take part in the next race at a size. */
#pragma once

#include "tuner/search/race.h"
#include "tuner/search/scores.h"

/* Fills the race's shortlist with every candidate that is worth searching at this size. */
void shortlist_for_search(const struct scores *scores, const struct size_scores *size, struct race *race);

/* Fills the race's shortlist with native, the candidates selected at this size and beside it, and then the
 * most likely winners, up to `limit` in all. */
void shortlist_for_final(const struct scores *scores, const struct size_scores *size, int limit,
                         struct race *race);
