/* Whom to pick, by the most that each candidate is feared to lose, and whether the races confirm it. */
#include "tuner/search/scores_private.h"

#include "job/ranks.h"
#include "tuner/search/significance.h"

#include <stdlib.h>

static const double native_bonus = 0.02;    /* the MPI's own wins a tie */
static const double tie_margin = 0.06;      /* by which a candidate that loses ties must win */
static const double rule_cost = 0.03;       /* that another rule must save, summed over its sizes */
static const double crossover_stake = 0.05; /* from which a crossover is worth locating */

static const double widest_drift = 4; /* a factor, between the machine's states */

/* Whether native took so much longer than in its best race here that other processes must have held it up. */
static bool is_spoilt(const struct size_standings *size, const struct measurement *native)
{
    const struct measurements *all = &size->measurements;
    for (const struct measurement *item = all->items; item < all->items + all->count; item++)
        if (strcmp(item->choice, native->choice) == 0 && native->low_seconds > widest_drift * item->seconds)
            return true;
    return false;
}

/* A confirming race's results are native's and then the challenger's. */
static void add_confirmations(const struct standings *standings, const struct size_standings *size,
                              int candidate, struct verdict *verdict)
{
    const struct measurement *items = size->measurements.items;
    for (size_t index = 1; candidate != TRACK_NATIVE && index < size->measurements.count; index++)
        if (items[index].stage == STAGE_CONFIRM &&
            strcmp(items[index].choice, standings->candidates[candidate].choice) == 0 &&
            !is_spoilt(size, &items[index - 1]))
            verdict_add(verdict, &items[index], &items[index - 1]);
}

int standings_confirmations(const struct standings *standings, const struct size_standings *size)
{
    struct verdict verdict = {0};
    add_confirmations(standings, size, size->pick, &verdict);
    return verdict.races;
}

/* One rule for all sizes has too many races to be dropped for a single bad one. */
static bool is_refuted(const struct standings *standings, const struct size_standings *size, int candidate)
{
    struct verdict verdict = {0};
    add_confirmations(standings, size, candidate, &verdict);
    return is_sized(standings) ? verdict_stumbled(&verdict) : verdict.races > 1 && verdict_loses(&verdict);
}

/* What picking a candidate is feared to lose. Having lost to native even once counts heavily. */
static double feared_loss(const struct standings *standings, const struct size_standings *size, int candidate)
{
    const struct standing *standing = &size->standings[candidate];
    if (candidate == TRACK_NATIVE)
        return standing->weight > 0
                   ? mean_loss(size, candidate) + doubt / (standing->weight + 1) - native_bonus
                   : 0;
    if (standing->weight == 0 || !may_win(standings, size, candidate) ||
        is_refuted(standings, size, candidate))
        return INFINITY;
    const double deficit = mean_loss(size, candidate) - mean_loss(size, TRACK_NATIVE);
    return mean_loss(size, candidate) + doubt / (standing->weight + 0.5) + 0.5 * standing->worst_deficit +
           (standings->candidates[candidate].loses_ties ? tie_margin : 0) +
           (is_sized(standings) ? 0 : 10 * fmax(0, deficit - crossover_stake));
}

static int cheapest(const double *costs, int count)
{
    int best = 0;
    for (int index = 1; index < count; index++)
        if (costs[index] < costs[best])
            best = index;
    return best;
}

/* The cheapest path through the sizes, where each change of candidate costs a rule. */
void standings_pick(struct standings *standings)
{
    const int count = standings->candidate_count;
    const double change_cost = is_sized(standings) ? rule_cost : INFINITY;
    double costs[FAMILY_CANDIDATE_CAPACITY] = {0};
    int *came_from = ranks_allocate((size_t)(standings->size_count + 1) * (size_t)count, sizeof *came_from);
    for (int index = 0; index < standings->size_count; index++) {
        const int leader = cheapest(costs, count);
        const double by_change = costs[leader] + change_cost;
        for (int candidate = 0; candidate < count; candidate++) {
            came_from[index * count + candidate] = by_change < costs[candidate] ? leader : candidate;
            costs[candidate] = fmin(costs[candidate], by_change) +
                               feared_loss(standings, &standings->sizes[index], candidate);
        }
    }
    for (int index = standings->size_count - 1, pick = cheapest(costs, count); index >= 0; index--) {
        standings->sizes[index].pick = pick;
        pick = came_from[index * count + pick];
    }
    free(came_from);
}

bool standings_has_crossover(const struct standings *standings, int index)
{
    const struct size_standings *below = &standings->sizes[index], *above = below + 1;
    const double upward = mean_loss(above, below->pick) - mean_loss(above, above->pick);
    const double downward = mean_loss(below, above->pick) - mean_loss(below, below->pick);
    return below->pick != above->pick && fmax(upward, downward) > crossover_stake;
}

static bool is_confirmed(const struct standings *standings, const struct size_standings *size)
{
    const int pick = size->pick;
    const struct size_standings *first = is_sized(standings) ? size : standings->sizes;
    const struct size_standings *end = first + (is_sized(standings) ? 1 : standings->size_count);
    struct verdict verdict = {0};
    for (size = first; size < end; size++) {
        if (!standings_confirmations(standings, size) || !may_win(standings, size, pick) ||
            is_refuted(standings, size, pick))
            return false;
        add_confirmations(standings, size, pick, &verdict);
    }
    return verdict_wins(&verdict);
}

/* For a challenger, the confirming race with the median speed-up; for native, the race with most samples. */
static const struct measurement *typical_race(const struct standings *standings,
                                              const struct size_standings *size, int candidate)
{
    const struct measurement *typical = NULL, *end = size->measurements.items + size->measurements.count;
    struct verdict verdict = {0};
    add_confirmations(standings, size, candidate, &verdict);
    double least = INFINITY;
    for (const struct measurement *item = size->measurements.items; item < end; item++) {
        if (candidate_called(standings, item->choice) != candidate ||
            (candidate != TRACK_NATIVE && item->stage != STAGE_CONFIRM))
            continue;
        const double distance =
            candidate == TRACK_NATIVE ? -item->samples : fabs(log(item->speedup / verdict_speedup(&verdict)));
        if (distance <= least)
            typical = item, least = distance;
    }
    return typical;
}

size_t standings_winners(const struct standings *standings, struct measurement *winners)
{
    size_t count = 0;
    for (const struct size_standings *size = standings->sizes;
         size < standings->sizes + standings->size_count; size++) {
        const struct measurement *winner =
            typical_race(standings, size, is_confirmed(standings, size) ? size->pick : TRACK_NATIVE);
        if (winner)
            winners[count++] = *winner;
    }
    return count;
}
