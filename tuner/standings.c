#include "tuner/standings.h"

#include "probe/ranks.h"
#include "tuner/statistics.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { FULL_WEIGHT_SAMPLES = 6, NO_CANDIDATE = -1 };

/* All of these are losses: 0.03 is 3% of a call's time. */
static const double greatest_loss = 2;       /* that one race can count for */
static const double doubt = 0.04;            /* about the mean of one race; divided by the weight */
static const double native_bonus = 0.02;     /* the MPI's own wins a tie */
static const double rule_cost = 0.03;        /* that another rule must save, summed over its sizes */
static const double crossover_stake = 0.05;  /* from which a crossover is worth locating */
static const double unknown_loss = 0.2;      /* assumed of an algorithm that has not run yet */
static const double sibling_handicap = 0.08; /* for each better candidate of the same algorithm */
static const double hopeless_loss = 0.9;     /* beyond which no drift of the machine makes a winner */

static const double widest_drift = 4; /* a factor, between the machine's states */

struct standings *standings_create(const struct series *series, const struct candidate *candidates,
                                   size_t count)
{
    struct standings *standings = ranks_allocate(1, sizeof *standings);
    standings->series = *series;
    standings->candidates = candidates;
    standings->candidate_count = (int)count;
    for (int candidate = 1; candidate < (int)count; candidate++) {
        const char *choice = candidates[candidate].choice;
        const size_t length = strcspn(choice, ":");
        int first = 1;
        while (strcspn(candidates[first].choice, ":") != length ||
               strncmp(candidates[first].choice, choice, length) != 0)
            first++;
        standings->algorithm_of[candidate] = first;
    }
    return standings;
}

void standings_destroy(struct standings *standings)
{
    for (int index = 0; standings && index < standings->size_count; index++) {
        free(standings->sizes[index].fittings);
        free(standings->sizes[index].standings);
        free(standings->sizes[index].measurements.items);
    }
    free(standings);
}

struct size_standings *standings_find(struct standings *standings, size_t bytes)
{
    for (int index = 0; index < standings->size_count; index++)
        if (standings->sizes[index].course.bytes == bytes)
            return &standings->sizes[index];
    return NULL;
}

struct size_standings *standings_add_size(struct standings *standings, const struct course *course)
{
    if (standings->size_count == STANDINGS_SIZE_CAPACITY)
        return NULL;
    struct size_standings *size = &standings->sizes[standings->size_count++];
    for (; size > standings->sizes && size[-1].course.bytes > course->bytes; size--)
        size[0] = size[-1];
    *size = (struct size_standings){
        .course = *course,
        .fittings = ranks_allocate((size_t)standings->candidate_count, sizeof *size->fittings),
        .standings = ranks_allocate((size_t)standings->candidate_count, sizeof *size->standings),
    };
    return size;
}

static int candidate_called(const struct standings *standings, const char *choice)
{
    for (int candidate = 0; candidate < standings->candidate_count; candidate++)
        if (strcmp(standings->candidates[candidate].choice, choice) == 0)
            return candidate;
    return NO_CANDIDATE;
}

static bool is_sized(const struct standings *standings)
{
    return collective_traits[standings->series.collective].sized;
}

static bool may_run(const struct standings *standings, const struct size_standings *size, int candidate)
{
    return standings->faults[candidate] == OUTCOME_OK && size->fittings[candidate].fit != FIT_NEVER;
}

static bool may_win(const struct standings *standings, const struct size_standings *size, int candidate)
{
    return may_run(standings, size, candidate) && !standings->candidates[candidate].comparison_only;
}

/* Among those that can win and stayed in the race longest: one that was dropped early may have seen only a
 * fast spell. */
static double best_seconds(const struct standings *standings, const struct size_standings *size,
                           const struct measurement *results, size_t count)
{
    int most_samples = 0;
    double best = INFINITY;
    for (const struct measurement *result = results; result < results + count; result++) {
        if (!may_win(standings, size, candidate_called(standings, result->choice)) ||
            result->samples < most_samples)
            continue;
        best = fmin(result->samples > most_samples ? INFINITY : best, statistics_typical_seconds(result));
        most_samples = result->samples;
    }
    return best;
}

static void score_race(const struct standings *standings, struct size_standings *size,
                       const struct measurement *results, size_t count)
{
    const double best = best_seconds(standings, size, results, count);
    for (const struct measurement *result = results;
         result < results + count && result->stage != STAGE_CONFIRM; result++) {
        /* Being dropped for a clear loss is as sure a result as a close finish. */
        const double loss = fmin(fabs(log(statistics_typical_seconds(result) / best)), greatest_loss);
        const double weight =
            fmin(1, (result->samples > 1 ? result->samples + 10 * loss : 1) / FULL_WEIGHT_SAMPLES);
        struct standing *standing = &size->standings[candidate_called(standings, result->choice)];
        standing->weight += weight;
        standing->loss_sum += weight * loss;
        standing->worst_deficit = fmax(standing->worst_deficit, -weight * log(result->speedup));
    }
}

static void score_again(const struct standings *standings, struct size_standings *size)
{
    const struct measurements *all = &size->measurements;
    memset(size->standings, 0, (size_t)standings->candidate_count * sizeof *size->standings);
    for (size_t first = 0, count; first < all->count; first += count) {
        count = measurements_race_length(all, first);
        score_race(standings, size, &all->items[first], count);
    }
}

void standings_add_fault(struct standings *standings, const struct measurement *fault)
{
    const int faulty = candidate_called(standings, fault->choice);
    for (int candidate = 0; faulty != NO_CANDIDATE && candidate < standings->candidate_count; candidate++)
        if (standings->algorithm_of[candidate] == standings->algorithm_of[faulty])
            standings->faults[candidate] = fault->outcome;
    /* The others may have been scored against it. */
    for (int index = 0; index < standings->size_count; index++)
        score_again(standings, &standings->sizes[index]);
}

void standings_add_race(struct standings *standings, struct size_standings *size,
                        const struct measurement *results, int count)
{
    struct measurements *all = &size->measurements;
    for (const struct measurement *result = results; result < results + count; result++)
        if (result->outcome != OUTCOME_OK)
            standings_add_fault(standings, result);
    const size_t first = all->count;
    for (const struct measurement *result = results; result < results + count; result++)
        if (result->outcome == OUTCOME_OK && candidate_called(standings, result->choice) != NO_CANDIDATE)
            measurements_append(all, result);
    if (all->count > first)
        score_race(standings, size, &all->items[first], all->count - first);
}

/* NaN if it never ran at this size. */
static double mean_loss(const struct size_standings *size, int candidate)
{
    const struct standing *standing = &size->standings[candidate];
    return standing->weight > 0 ? standing->loss_sum / standing->weight : NAN;
}

/* The least that a candidate may be losing, by its races here or else at the nearest size. NaN if it never
 * ran. */
static double hoped_loss(const struct standings *standings, int index, int candidate)
{
    for (int distance = 0; distance < standings->size_count; distance++)
        for (int other = index - distance; other <= index + distance; other += distance ? 2 * distance : 1) {
            if (other < 0 || other >= standings->size_count)
                continue;
            const double loss = mean_loss(&standings->sizes[other], candidate);
            if (isnan(loss))
                continue;
            if (distance == 0)
                return loss - doubt / (standings->sizes[other].standings[candidate].weight + 0.5);
            return (loss + doubt) * pow(0.7, distance - 1);
        }
    return NAN;
}

static double hoped_loss_over_all_sizes(const struct standings *standings, int candidate)
{
    double sum = 0;
    for (int index = 0; index < standings->size_count; index++)
        sum += hoped_loss(standings, index, candidate);
    return sum / standings->size_count;
}

struct prospect {
    int candidate;
    double loss;
};

static int most_promising_first(const void *left, const void *right)
{
    const struct prospect *a = left, *b = right;
    return a->loss != b->loss ? (a->loss > b->loss) - (a->loss < b->loss) : a->candidate - b->candidate;
}

/* A candidate that has not run yet has usually just come into its own, so it is given its algorithm's best.
 */
static void guess_unknown_losses(const struct standings *standings, const double *known,
                                 struct prospect *prospects, int count)
{
    for (struct prospect *prospect = prospects; prospect < prospects + count; prospect++) {
        if (!isnan(prospect->loss))
            continue;
        for (int sibling = 1; sibling < standings->candidate_count; sibling++)
            if (standings->algorithm_of[sibling] == standings->algorithm_of[prospect->candidate])
                prospect->loss = fmin(prospect->loss, known[sibling] + doubt);
        prospect->loss = fmin(prospect->loss, unknown_loss);
    }
}

/* Orders by promise, but mixes the algorithms: settings of one algorithm tend to win or lose together. */
static int rank_prospects(const struct standings *standings, const struct size_standings *size,
                          const bool *eligible, bool over_all_sizes, struct prospect *prospects)
{
    double known[FAMILY_CANDIDATE_CAPACITY];
    int count = 0, ahead[FAMILY_CANDIDATE_CAPACITY] = {0};
    for (int candidate = 1; candidate < standings->candidate_count; candidate++) {
        known[candidate] = over_all_sizes ? hoped_loss_over_all_sizes(standings, candidate)
                                          : hoped_loss(standings, (int)(size - standings->sizes), candidate);
        if (eligible[candidate])
            prospects[count++] = (struct prospect){candidate, known[candidate]};
    }
    guess_unknown_losses(standings, known, prospects, count);
    qsort(prospects, (size_t)count, sizeof *prospects, most_promising_first);
    for (int index = 0; index < count; index++)
        prospects[index].loss +=
            sibling_handicap * sqrt(ahead[standings->algorithm_of[prospects[index].candidate]]++);
    qsort(prospects, (size_t)count, sizeof *prospects, most_promising_first);
    return count;
}

static void enter(struct race *race, int candidate)
{
    for (int index = 0; index < race->count; index++)
        if (race->entrants[index] == candidate)
            return;
    race->entrants[race->count++] = candidate;
}

void standings_enter_search(const struct standings *standings, const struct size_standings *size,
                            struct race *race)
{
    bool eligible[FAMILY_CANDIDATE_CAPACITY];
    struct prospect prospects[FAMILY_CANDIDATE_CAPACITY];
    for (int candidate = 0; candidate < standings->candidate_count; candidate++)
        eligible[candidate] =
            may_run(standings, size, candidate) && size->fittings[candidate].fit == FIT_LIKELY;
    const int count = rank_prospects(standings, size, eligible, false, prospects);
    enter(race, TRACK_NATIVE);
    for (int index = 0; index < count; index++)
        enter(race, prospects[index].candidate);
}

/* One rule must cover all sizes of a collective without a shared size, so its finalists run at all of them.
 */
static bool is_contender(const struct standings *standings, const struct size_standings *size, int candidate)
{
    if (is_sized(standings))
        return may_win(standings, size, candidate) &&
               (size->fittings[candidate].fit == FIT_LIKELY || size->standings[candidate].weight > 0);
    bool likely = false;
    for (size = standings->sizes; size < standings->sizes + standings->size_count; size++) {
        if (!may_win(standings, size, candidate))
            return false;
        likely |= size->fittings[candidate].fit == FIT_LIKELY;
    }
    return likely;
}

void standings_enter_final(const struct standings *standings, const struct size_standings *size, int limit,
                           struct race *race)
{
    bool eligible[FAMILY_CANDIDATE_CAPACITY];
    struct prospect prospects[FAMILY_CANDIDATE_CAPACITY];
    for (int candidate = 0; candidate < standings->candidate_count; candidate++)
        eligible[candidate] = is_contender(standings, size, candidate);
    const int count = rank_prospects(standings, size, eligible, !is_sized(standings), prospects);
    enter(race, TRACK_NATIVE);
    if (may_win(standings, size, size->pick))
        enter(race, size->pick);
    /* A neighbour's pick that does as well here saves a rule. */
    const int index = (int)(size - standings->sizes);
    for (int other = index - 1; other <= index + 1; other += 2) {
        if (other < 0 || other >= standings->size_count)
            continue;
        const int pick = standings->sizes[other].pick;
        if (may_win(standings, size, pick) && !(mean_loss(size, pick) > unknown_loss))
            enter(race, pick);
    }
    for (int next = 0; next < count && race->count < limit && prospects[next].loss < hopeless_loss; next++)
        enter(race, prospects[next].candidate);
}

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
