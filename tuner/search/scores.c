/* Keeps each candidate's score at each size. */
#include "tuner/search/scores_private.h"

#include "job/ranks.h"
#include "tuner/search/significance.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { FULL_WEIGHT_SAMPLES = 6 };

static const double greatest_loss = 2; /* that one race can count for */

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
