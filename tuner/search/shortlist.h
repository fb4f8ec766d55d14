/* Decides which candidates take part in the next race at a size. */
#pragma once

#include "tuner/search/race.h"
#include "tuner/search/scores.h"

/* Fill in a race's entrants: all that are worth searching at a size, or the `limit` that may yet win there.
 */
void shortlist_for_search(const struct scores *scores, const struct size_scores *size, struct race *race);
void shortlist_for_final(const struct scores *scores, const struct size_scores *size, int limit,
                         struct race *race);
