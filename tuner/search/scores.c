#include "tuner/search/scores.h"

#include "job/ranks.h"
#include "tuner/search/significance.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { FULL_WEIGHT_SAMPLES = 6 };

static const double greatest_loss = 2; /* that one race can count for */

struct scores *scores_create(const struct series *series, const struct candidate *candidates, size_t count)
{
    struct scores *scores = ranks_allocate(1, sizeof *scores);
    scores->series = *series;
    scores->candidates = candidates;
    scores->candidate_count = (int)count;
    for (int candidate = 1; candidate < (int)count; candidate++) {
        const char *choice = candidates[candidate].choice;
        const size_t length = strcspn(choice, ":");
        int first = 1;
        while (strcspn(candidates[first].choice, ":") != length ||
               strncmp(candidates[first].choice, choice, length) != 0)
            first++;
        scores->algorithm_of[candidate] = first;
    }
    return scores;
}

void scores_destroy(struct scores *scores)
{
    for (int index = 0; scores && index < scores->size_count; index++) {
        free(scores->sizes[index].eligibilities);
        free(scores->sizes[index].scores);
        free(scores->sizes[index].measurements.items);
    }
    free(scores);
}

struct size_scores *scores_find(struct scores *scores, size_t bytes)
{
    for (int index = 0; index < scores->size_count; index++)
        if (scores->sizes[index].spec.bytes == bytes)
            return &scores->sizes[index];
    return NULL;
}

struct size_scores *scores_add_size(struct scores *scores, const struct sample_spec *spec)
{
    if (scores->size_count == SCORES_SIZE_CAPACITY)
        return NULL;
    struct size_scores *size = &scores->sizes[scores->size_count++];
    for (; size > scores->sizes && size[-1].spec.bytes > spec->bytes; size--)
        size[0] = size[-1];
    *size = (struct size_scores){
        .spec = *spec,
        .eligibilities = ranks_allocate((size_t)scores->candidate_count, sizeof *size->eligibilities),
        .scores = ranks_allocate((size_t)scores->candidate_count, sizeof *size->scores),
    };
    return size;
}

/* Among those that can win and stayed in the race longest: one that was dropped early may have seen only a
 * fast spell. */
static double best_seconds(const struct scores *scores, const struct size_scores *size,
                           const struct measurement *results, size_t count)
{
    int most_samples = 0;
    double best = INFINITY;
    for (const struct measurement *result = results; result < results + count; result++) {
        if (!scores_may_win(scores, size, scores_find_candidate(scores, result->choice)) ||
            result->samples < most_samples)
            continue;
        best = fmin(result->samples > most_samples ? INFINITY : best, significance_typical_seconds(result));
        most_samples = result->samples;
    }
    return best;
}

static void score_race(const struct scores *scores, struct size_scores *size,
                       const struct measurement *results, size_t count)
{
    const double best = best_seconds(scores, size, results, count);
    for (const struct measurement *result = results;
         result < results + count && result->stage != STAGE_CONFIRM; result++) {
        /* Being dropped for a clear loss is as sure a result as a close finish. */
        const double loss = fmin(fabs(log(significance_typical_seconds(result) / best)), greatest_loss);
        const double weight =
            fmin(1, (result->samples > 1 ? result->samples + 10 * loss : 1) / FULL_WEIGHT_SAMPLES);
        struct score *score = &size->scores[scores_find_candidate(scores, result->choice)];
        score->weight += weight;
        score->loss_sum += weight * loss;
        score->worst_deficit = fmax(score->worst_deficit, -weight * log(result->speedup));
    }
}

static void score_again(const struct scores *scores, struct size_scores *size)
{
    const struct measurements *all = &size->measurements;
    memset(size->scores, 0, (size_t)scores->candidate_count * sizeof *size->scores);
    for (size_t first = 0, count; first < all->count; first += count) {
        count = measurements_race_length(all, first);
        score_race(scores, size, &all->items[first], count);
    }
}

void scores_add_fault(struct scores *scores, const struct measurement *fault)
{
    const int faulty = scores_find_candidate(scores, fault->choice);
    for (int candidate = 0; faulty != NO_CANDIDATE && candidate < scores->candidate_count; candidate++)
        if (scores->algorithm_of[candidate] == scores->algorithm_of[faulty])
            scores->faults[candidate] = fault->outcome;
    /* The others may have been scored against it. */
    for (int index = 0; index < scores->size_count; index++)
        score_again(scores, &scores->sizes[index]);
}

void scores_add_race(struct scores *scores, struct size_scores *size, const struct measurement *results,
                     int count)
{
    struct measurements *all = &size->measurements;
    for (const struct measurement *result = results; result < results + count; result++)
        if (result->outcome != OUTCOME_OK)
            scores_add_fault(scores, result);
    const size_t first = all->count;
    for (const struct measurement *result = results; result < results + count; result++)
        if (result->outcome == OUTCOME_OK && scores_find_candidate(scores, result->choice) != NO_CANDIDATE)
            measurements_append(all, result);
    if (all->count > first)
        score_race(scores, size, &all->items[first], all->count - first);
}
