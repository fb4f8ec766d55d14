#include "tuner/search/selection.h"

#include "job/ranks.h"
#include "tuner/search/significance.h"

#include <stdlib.h>

/* These are losses, as in struct score: 0.03 is about 3% of a call's time. */
static const double native_bonus = 0.02;         /* credited to native, so that it wins ties */
static const double tie_margin = 0.06;           /* charged to a candidate that has `loses_ties` */
static const double rule_cost = 0.03;            /* what one more rule must save, summed over its sizes */
static const double least_crossover_loss = 0.05; /* a crossover that costs less is not worth locating */

/* The uncertainty of a mean loss is race_uncertainty / (races + prior). Native is the default and needs less
 * evidence, so it gets the larger prior. */
static const double native_prior_races = 1, challenger_prior_races = 0.5;

/* A candidate that once lost to native may lose again in production, so it is charged this share of its worst
 * deficit on top of its mean. */
static const double worst_deficit_share = 0.5;

/* Where one rule covers all sizes, gains at some sizes must not pay for a clear slowdown at another. A mean
 * deficit against native beyond the tolerance is therefore charged this many times over. */
static const double slowdown_tolerance = 0.05, slowdown_weight = 10;

static const double widest_drift = 4; /* the largest slowdown that the machine's own drift explains */

/* Whether native took so much longer than in its best race here that other processes must have held it up. */
static bool was_disturbed(const struct size_scores *size, const struct measurement *native)
{
    const struct measurements *all = &size->measurements;
    for (const struct measurement *item = all->items; item < all->items + all->count; item++)
        if (strcmp(item->choice, native->choice) == 0 && native->low_seconds > widest_drift * item->seconds)
            return true;
    return false;
}

/* A confirming race's results are native's and then the challenger's. */
static void add_confirmations(const struct scores *scores, const struct size_scores *size, int candidate,
                              struct significance *significance)
{
    const struct measurement *items = size->measurements.items;
    for (size_t index = 1; candidate != CANDIDATE_NATIVE && index < size->measurements.count; index++)
        if (items[index].stage == STAGE_CONFIRM &&
            strcmp(items[index].choice, scores->candidates[candidate].choice) == 0 &&
            !was_disturbed(size, &items[index - 1]))
            significance_add(significance, &items[index], &items[index - 1]);
}

int selection_confirmations(const struct scores *scores, const struct size_scores *size)
{
    struct significance significance = {0};
    add_confirmations(scores, size, size->selected, &significance);
    return significance.races;
}

/* One rule for all sizes has too many races to be dropped for a single bad one. */
static bool is_refuted(const struct scores *scores, const struct size_scores *size, int candidate)
{
    struct significance significance = {0};
    add_confirmations(scores, size, candidate, &significance);
    return scores_are_sized(scores) ? significance_lost_a_race(&significance)
                                    : significance.races > 1 && significance_loses(&significance);
}

/* A candidate's mean loss at a size, plus penalties for the risks of selecting it. INFINITY rules it out. */
static double pessimistic_loss(const struct scores *scores, const struct size_scores *size, int candidate)
{
    const struct score *score = &size->scores[candidate];
    const double mean = scores_mean_loss(size, candidate);
    if (candidate == CANDIDATE_NATIVE)
        return score->weight > 0
                   ? mean + race_uncertainty / (score->weight + native_prior_races) - native_bonus
                   : 0;
    if (score->weight == 0 || !scores_may_win(scores, size, candidate) || is_refuted(scores, size, candidate))
        return INFINITY;

    double loss = mean + race_uncertainty / (score->weight + challenger_prior_races);
    loss += worst_deficit_share * score->worst_deficit;
    if (scores->candidates[candidate].loses_ties)
        loss += tie_margin;
    if (!scores_are_sized(scores)) {
        const double deficit = mean - scores_mean_loss(size, CANDIDATE_NATIVE);
        loss += slowdown_weight * fmax(0, deficit - slowdown_tolerance);
    }
    return loss;
}

static int cheapest(const double *costs, int count)
{
    int best = 0;
    for (int index = 1; index < count; index++)
        if (costs[index] < costs[best])
            best = index;
    return best;
}

/* A shortest path through the sizes, by dynamic programming, where each change of candidate costs a rule. */
void selection_update(struct scores *scores)
{
    const int count = scores->candidate_count;
    const double change_cost = scores_are_sized(scores) ? rule_cost : INFINITY;
    double costs[FAMILY_CANDIDATE_CAPACITY] = {0};
    int *came_from = ranks_allocate((size_t)(scores->size_count + 1) * (size_t)count, sizeof *came_from);
    for (int index = 0; index < scores->size_count; index++) {
        const int leader = cheapest(costs, count);
        const double by_change = costs[leader] + change_cost;
        for (int candidate = 0; candidate < count; candidate++) {
            came_from[index * count + candidate] = by_change < costs[candidate] ? leader : candidate;
            costs[candidate] = fmin(costs[candidate], by_change) +
                               pessimistic_loss(scores, &scores->sizes[index], candidate);
        }
    }
    for (int index = scores->size_count - 1, selected = cheapest(costs, count); index >= 0; index--) {
        scores->sizes[index].selected = selected;
        selected = came_from[index * count + selected];
    }
    free(came_from);
}

bool selection_has_crossover(const struct scores *scores, int index)
{
    const struct size_scores *below = &scores->sizes[index], *above = below + 1;
    const double upward = scores_mean_loss(above, below->selected) - scores_mean_loss(above, above->selected);
    const double downward =
        scores_mean_loss(below, above->selected) - scores_mean_loss(below, below->selected);
    return below->selected != above->selected && fmax(upward, downward) > least_crossover_loss;
}

/* For a challenger, the confirming race nearest the mean speed-up, and of two the worse; for native, the race
 * with most samples. */
static const struct measurement *typical_race(const struct scores *scores, const struct size_scores *size,
                                              int candidate)
{
    const struct measurement *typical = NULL, *end = size->measurements.items + size->measurements.count;
    struct significance significance = {0};
    add_confirmations(scores, size, candidate, &significance);
    const double aim = 0.999 * significance_speedup(&significance); /* two races tie at the mean itself */
    double least = INFINITY;
    for (const struct measurement *item = size->measurements.items; item < end; item++) {
        if (scores_find_candidate(scores, item->choice) != candidate ||
            (candidate != CANDIDATE_NATIVE && item->stage != STAGE_CONFIRM))
            continue;
        const double distance =
            candidate == CANDIDATE_NATIVE ? -item->samples : fabs(log(item->speedup / aim));
        if (distance <= least)
            typical = item, least = distance;
    }
    return typical;
}

/* One lucky race can carry the mean of two, so a rule for one size must have gained in its typical race too.
 */
static bool is_confirmed(const struct scores *scores, const struct size_scores *size)
{
    const int selected = size->selected;
    const struct size_scores *first = scores_are_sized(scores) ? size : scores->sizes;
    const struct size_scores *end = first + (scores_are_sized(scores) ? 1 : scores->size_count);
    struct significance significance = {0};
    for (size = first; size < end; size++) {
        if (!selection_confirmations(scores, size) || !scores_may_win(scores, size, selected) ||
            is_refuted(scores, size, selected) ||
            (scores_are_sized(scores) && typical_race(scores, size, selected)->speedup <= 1))
            return false;
        add_confirmations(scores, size, selected, &significance);
    }
    return significance_wins(&significance);
}

size_t selection_winners(const struct scores *scores, struct measurement *winners)
{
    size_t count = 0;
    for (const struct size_scores *size = scores->sizes; size < scores->sizes + scores->size_count; size++) {
        const struct measurement *winner =
            typical_race(scores, size, is_confirmed(scores, size) ? size->selected : CANDIDATE_NATIVE);
        if (winner)
            winners[count++] = *winner;
    }
    return count;
}
