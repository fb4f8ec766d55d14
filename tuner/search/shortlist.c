#include "tuner/search/shortlist.h"

#include <stdlib.h>

static const double unknown_loss = 0.2;            /* assumed of an algorithm that has not run yet */
static const double same_algorithm_penalty = 0.08; /* for each better candidate of the same algorithm */
static const double hopeless_loss = 0.9;           /* beyond which no drift of the machine makes a winner */

/* The least that a candidate may be losing, by its races here or else at the nearest size. NaN if it never
 * ran. */
static double optimistic_loss(const struct scores *scores, int index, int candidate)
{
    for (int distance = 0; distance < scores->size_count; distance++)
        for (int other = index - distance; other <= index + distance; other += distance ? 2 * distance : 1) {
            if (other < 0 || other >= scores->size_count)
                continue;
            const double loss = scores_mean_loss(&scores->sizes[other], candidate);
            if (isnan(loss))
                continue;
            if (distance == 0)
                return loss - race_uncertainty / (scores->sizes[other].scores[candidate].weight + 0.5);
            return (loss + race_uncertainty) * pow(0.7, distance - 1);
        }
    return NAN;
}

static double optimistic_loss_over_all_sizes(const struct scores *scores, int candidate)
{
    double sum = 0;
    for (int index = 0; index < scores->size_count; index++)
        sum += optimistic_loss(scores, index, candidate);
    return sum / scores->size_count;
}

struct estimate {
    int candidate;
    double loss;
};

static int most_promising_first(const void *left, const void *right)
{
    const struct estimate *a = left, *b = right;
    return a->loss != b->loss ? (a->loss > b->loss) - (a->loss < b->loss) : a->candidate - b->candidate;
}

/* A candidate that has not run yet has usually only just become eligible, so it is given its algorithm's best
 * estimate. */
static void guess_unknown_losses(const struct scores *scores, const double *known, struct estimate *estimates,
                                 int count)
{
    for (struct estimate *estimate = estimates; estimate < estimates + count; estimate++) {
        if (!isnan(estimate->loss))
            continue;
        for (int sibling = 1; sibling < scores->candidate_count; sibling++)
            if (scores->algorithm_of[sibling] == scores->algorithm_of[estimate->candidate])
                estimate->loss = fmin(estimate->loss, known[sibling] + race_uncertainty);
        estimate->loss = fmin(estimate->loss, unknown_loss);
    }
}

/* Orders by estimated loss, but interleaves the algorithms: settings of one algorithm tend to win or lose
 * together. */
static int rank_candidates(const struct scores *scores, const struct size_scores *size, const bool *eligible,
                           bool over_all_sizes, struct estimate *estimates)
{
    double known[FAMILY_CANDIDATE_CAPACITY];
    int count = 0, ahead[FAMILY_CANDIDATE_CAPACITY] = {0};
    for (int candidate = 1; candidate < scores->candidate_count; candidate++) {
        known[candidate] = over_all_sizes ? optimistic_loss_over_all_sizes(scores, candidate)
                                          : optimistic_loss(scores, (int)(size - scores->sizes), candidate);
        if (eligible[candidate])
            estimates[count++] = (struct estimate){candidate, known[candidate]};
    }
    guess_unknown_losses(scores, known, estimates, count);
    qsort(estimates, (size_t)count, sizeof *estimates, most_promising_first);
    for (int index = 0; index < count; index++)
        estimates[index].loss +=
            same_algorithm_penalty * sqrt(ahead[scores->algorithm_of[estimates[index].candidate]]++);
    qsort(estimates, (size_t)count, sizeof *estimates, most_promising_first);
    return count;
}

static void enter(struct race *race, int candidate)
{
    for (int index = 0; index < race->count; index++)
        if (race->shortlist[index] == candidate)
            return;
    race->shortlist[race->count++] = candidate;
}

void shortlist_for_search(const struct scores *scores, const struct size_scores *size, struct race *race)
{
    bool eligible[FAMILY_CANDIDATE_CAPACITY];
    struct estimate estimates[FAMILY_CANDIDATE_CAPACITY];
    for (int candidate = 0; candidate < scores->candidate_count; candidate++)
        eligible[candidate] =
            scores_may_run(scores, size, candidate) && size->eligibilities[candidate].fit == FIT_LIKELY;
    const int count = rank_candidates(scores, size, eligible, false, estimates);
    enter(race, CANDIDATE_NATIVE);
    for (int index = 0; index < count; index++)
        enter(race, estimates[index].candidate);
}

/* Where one rule must cover all sizes, the finalists run at all of them. */
static bool may_be_finalist(const struct scores *scores, const struct size_scores *size, int candidate)
{
    if (scores_are_sized(scores))
        return scores_may_win(scores, size, candidate) &&
               (size->eligibilities[candidate].fit == FIT_LIKELY || size->scores[candidate].weight > 0);
    bool likely = false;
    for (size = scores->sizes; size < scores->sizes + scores->size_count; size++) {
        if (!scores_may_win(scores, size, candidate))
            return false;
        likely |= size->eligibilities[candidate].fit == FIT_LIKELY;
    }
    return likely;
}

void shortlist_for_final(const struct scores *scores, const struct size_scores *size, int limit,
                         struct race *race)
{
    bool eligible[FAMILY_CANDIDATE_CAPACITY];
    struct estimate estimates[FAMILY_CANDIDATE_CAPACITY];
    for (int candidate = 0; candidate < scores->candidate_count; candidate++)
        eligible[candidate] = may_be_finalist(scores, size, candidate);
    const int count = rank_candidates(scores, size, eligible, !scores_are_sized(scores), estimates);
    enter(race, CANDIDATE_NATIVE);
    if (scores_may_win(scores, size, size->selected))
        enter(race, size->selected);
    /* If the candidate selected at an adjacent size does as well here, that saves a rule. */
    const int index = (int)(size - scores->sizes);
    for (int other = index - 1; other <= index + 1; other += 2) {
        if (other < 0 || other >= scores->size_count)
            continue;
        const int selected = scores->sizes[other].selected;
        if (scores_may_win(scores, size, selected) && !(scores_mean_loss(size, selected) > unknown_loss))
            enter(race, selected);
    }
    for (int next = 0; next < count && race->count < limit && estimates[next].loss < hopeless_loss; next++)
        enter(race, estimates[next].candidate);
}
