/* Whom to race next, by the least that each candidate may be losing. */
#include "tuner/search/scores_private.h"

#include <stdlib.h>

static const double unknown_loss = 0.2;      /* assumed of an algorithm that has not run yet */
static const double sibling_handicap = 0.08; /* for each better candidate of the same algorithm */
static const double hopeless_loss = 0.9;     /* beyond which no drift of the machine makes a winner */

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
