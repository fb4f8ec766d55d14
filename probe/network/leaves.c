#include "probe/network/leaves.h"

#include "base/median.h"
#include "job/ranks.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { BOTH_HALVES = LEAVES_HALVES, BIN_COUNT = 1024, MOST_SWEEPS = 10, FEWEST_HOSTS = 3 };

static const double LEAST_DISTANCE = -0.5, GREATEST_DISTANCE = 2;
static const double LEAST_CONFIDENCE = 0.6, LEAST_GAP_IN_ERRORS = 4;
static const double LEAST_CONTENTION_GAP = 0.12, LEAST_LATENCY_GAP = 0.05;

/* Distances between hosts: about 0 within a leaf, and otherwise the share by which a pair is slower. */
struct distances {
    int host_count;
    float *halves[LEAVES_HALVES];
    double least_gap; /* smaller differences, however steady, come from cables and PCI slots */
};

struct subset {
    const struct distances *distances;
    const int *hosts;
    int count;
};

#define FOR_EACH_PAIR(subset, first, second)                                                                 \
    for (int first = 0; first < (subset)->count; first++)                                                    \
        for (int second = 0; second < first; second++)

static size_t cell(const struct subset *subset, int first, int second)
{
    return (size_t)subset->hosts[first] * subset->distances->host_count + subset->hosts[second];
}

static double distance(const struct subset *subset, int half, int first, int second)
{
    float *const *halves = subset->distances->halves;
    const size_t at = cell(subset, first, second);
    return half == BOTH_HALVES ? (halves[0][at] + halves[1][at]) / 2 : halves[half][at];
}

static void set_distance(const struct subset *subset, int half, int first, int second, double value)
{
    float *matrix = subset->distances->halves[half];
    matrix[cell(subset, first, second)] = matrix[cell(subset, second, first)] =
        (float)fmin(fmax(value, LEAST_DISTANCE), GREATEST_DISTANCE);
}

/* Each member's least or greatest value with any other. The caller frees them. */
static double *extremes(const struct subset *subset, double (*pick)(double, double))
{
    double *values = ranks_allocate(subset->count, sizeof *values);
    for (int member = 0; member < subset->count; member++)
        values[member] = NAN;
    FOR_EACH_PAIR(subset, first, second)
    {
        const double value = distance(subset, BOTH_HALVES, first, second);
        values[first] = pick(values[first], value);
        values[second] = pick(values[second], value);
    }
    return values;
}

static void convert_rates(const struct subset *subset)
{
    double *best = extremes(subset, fmax);
    for (int half = 0; half < LEAVES_HALVES; half++) {
        FOR_EACH_PAIR(subset, first, second)
        {
            const double possible = fmin(best[first], best[second]);
            set_distance(subset, half, first, second, 1 - distance(subset, half, first, second) / possible);
        }
    }
    free(best);
}

/* A host that answers slowly adds the same to all its pairs, which says nothing about its place. */
static void convert_latencies(const struct subset *subset)
{
    double *best = extremes(subset, fmin), *sorted = extremes(subset, fmin);
    const double usual = median_above_zero(sorted, subset->count);
    for (int half = 0; half < LEAVES_HALVES; half++) {
        FOR_EACH_PAIR(subset, first, second)
        {
            const double possible = best[first] + best[second] - usual;
            set_distance(subset, half, first, second,
                         (distance(subset, half, first, second) - possible) / usual);
        }
    }
    free(sorted);
    free(best);
}

static int bin_of(double value)
{
    return (int)((value - LEAST_DISTANCE) / (GREATEST_DISTANCE - LEAST_DISTANCE) * (BIN_COUNT - 1));
}

static double quantile(const struct subset *subset, double share)
{
    long bins[BIN_COUNT] = {0};
    FOR_EACH_PAIR(subset, first, second)
    {
        bins[bin_of(distance(subset, BOTH_HALVES, first, second))]++;
    }
    long left = (long)(share * subset->count * (subset->count - 1) / 2);
    int bin = 0;
    while ((left -= bins[bin]) >= 0)
        bin++;
    return LEAST_DISTANCE + (bin + 0.5) * (GREATEST_DISTANCE - LEAST_DISTANCE) / (BIN_COUNT - 1);
}

/* How much each group attracts a member: others nearer than the threshold pull, and the rest push. */
static void sum_pulls(const struct subset *subset, int half, double threshold, const int *groups, int member,
                      double *pulls)
{
    memset(pulls, 0, subset->count * sizeof *pulls);
    for (int other = 0; other < subset->count; other++) {
        if (other != member && groups[other] != LEAVES_UNPLACED)
            pulls[groups[other]] += threshold - distance(subset, half, member, other);
    }
}

/* Correlation clustering by local search. Group numbers are below the subset's count; an empty group pulls
 * with 0, and there always is one, so a member that all others push away ends up alone. */
static void find_groups(const struct subset *subset, int half, double threshold, int *groups)
{
    double *pulls = ranks_allocate(subset->count, sizeof *pulls);
    for (int member = 0; member < subset->count; member++)
        groups[member] = LEAVES_UNPLACED;
    bool moved = true;
    for (int sweep = 0; moved && sweep < MOST_SWEEPS; sweep++) {
        moved = false;
        for (int member = 0; member < subset->count; member++) {
            sum_pulls(subset, half, threshold, groups, member, pulls);
            int best = groups[member] == LEAVES_UNPLACED ? 0 : groups[member];
            for (int group = 0; group < subset->count; group++)
                best = pulls[group] > pulls[best] ? group : best;
            moved |= best != groups[member];
            groups[member] = best;
        }
    }
    free(pulls);
}

/* The grouping's confidence in one half of the samples. 0 if the groups differ by little, or by no more than
 * noise could explain. */
static double judge(const struct subset *subset, int half, const int *groups)
{
    enum { WITHIN, ACROSS };
    double bins[2][BIN_COUNT] = {{0}}, counts[2] = {0}, sums[2] = {0}, squared_noise = 0;
    FOR_EACH_PAIR(subset, first, second)
    {
        const int kind = groups[first] == groups[second] ? WITHIN : ACROSS;
        const double value = distance(subset, half, first, second);
        bins[kind][bin_of(value)]++;
        counts[kind]++;
        sums[kind] += value;
        squared_noise += pow(value - distance(subset, 1 - half, first, second), 2) / 2;
    }
    if (counts[WITHIN] == 0 || counts[ACROSS] == 0)
        return 0;
    const double gap = sums[ACROSS] / counts[ACROSS] - sums[WITHIN] / counts[WITHIN];
    const double gap_error = sqrt(squared_noise / (counts[WITHIN] * counts[ACROSS]));
    if (gap < subset->distances->least_gap || gap < LEAST_GAP_IN_ERRORS * gap_error)
        return 0;
    double closer = 0, wins = 0;
    for (int bin = 0; bin < BIN_COUNT; bin++) {
        wins += bins[ACROSS][bin] * (closer + bins[WITHIN][bin] / 2);
        closer += bins[WITHIN][bin];
    }
    return 2 * wins / (counts[WITHIN] * counts[ACROSS]) - 1;
}

static double cross_check(const struct subset *subset, double threshold, int *groups)
{
    double confidence = 0;
    for (int half = 0; half < LEAVES_HALVES; half++) {
        find_groups(subset, half, threshold, groups);
        confidence += judge(subset, 1 - half, groups) / LEAVES_HALVES;
    }
    return confidence;
}

/* Takes out the members that two groups attract. */
static void drop_ambiguous(const struct subset *subset, double threshold, int *groups)
{
    double *pulls = ranks_allocate(subset->count, sizeof *pulls);
    bool *ambiguous = ranks_allocate(subset->count, sizeof *ambiguous);
    for (int member = 0; member < subset->count; member++) {
        sum_pulls(subset, BOTH_HALVES, threshold, groups, member, pulls);
        for (int group = 0; group < subset->count; group++)
            ambiguous[member] |= group != groups[member] && pulls[group] > 0;
    }
    for (int member = 0; member < subset->count; member++)
        groups[member] = ambiguous[member] ? LEAVES_UNPLACED : groups[member];
    free(ambiguous);
    free(pulls);
}

/* The threshold lies between 0 and the distance across groups. How many pairs are across is not known, so
 * several guesses compete. Returns the confidence. */
static double split(const struct subset *subset, int *groups)
{
    static const double shares_nearer[] = {0.3, 0.5, 0.75, 0.95};
    double confidence = 0, threshold = 0;
    for (size_t guess = 0; guess < sizeof shares_nearer / sizeof *shares_nearer; guess++) {
        const double tried = quantile(subset, shares_nearer[guess]) / 2;
        const double found =
            tried > subset->distances->least_gap / 2 ? cross_check(subset, tried, groups) : 0;
        if (found >= confidence) {
            confidence = found;
            threshold = tried;
        }
    }
    find_groups(subset, BOTH_HALVES, threshold, groups);
    drop_ambiguous(subset, threshold, groups);
    return confidence;
}

static int largest_group(const int *groups, int count)
{
    int *sizes = ranks_allocate(count, sizeof *sizes), largest = 0;
    for (int member = 0; member < count; member++) {
        if (groups[member] != LEAVES_UNPLACED && ++sizes[groups[member]] > largest)
            largest = sizes[groups[member]];
    }
    free(sizes);
    return largest;
}

/* Splits until nothing more shows, since a first split may find pods rather than leaves. Labels each host
 * of a leaf with the leaf's first host, and returns the weakest split's confidence, or infinity. */
static double descend(const struct subset *subset, int *labels)
{
    int *groups = ranks_allocate(2 * (size_t)subset->count, sizeof *groups), *hosts = groups + subset->count;
    double confidence = subset->count >= FEWEST_HOSTS ? split(subset, groups) : 0;
    if (confidence < LEAST_CONFIDENCE || largest_group(groups, subset->count) == subset->count) {
        for (int member = 0; member < subset->count; member++)
            labels[subset->hosts[member]] = subset->hosts[0];
        confidence = INFINITY;
    }
    for (int group = 0; isfinite(confidence) && group < subset->count; group++) {
        struct subset part = {subset->distances, hosts, 0};
        for (int member = 0; member < subset->count; member++) {
            if (groups[member] == group)
                hosts[part.count++] = subset->hosts[member];
        }
        if (part.count > 1)
            confidence = fmin(confidence, descend(&part, labels));
    }
    free(groups);
    return confidence;
}

static struct leaves_result weigh(const struct subset *subset, const char *evidence, int *leaf_of)
{
    const int host_count = subset->distances->host_count;
    for (int host = 0; host < host_count; host++)
        leaf_of[host] = LEAVES_UNPLACED;
    struct leaves_result result = {.confidence = descend(subset, leaf_of), .evidence = evidence};
    for (int host = 0; host < host_count; host++) {
        if (leaf_of[host] != LEAVES_UNPLACED)
            leaf_of[host] = leaf_of[host] == host ? result.leaf_count++ : leaf_of[leaf_of[host]];
    }
    return result.leaf_count > 1 ? result : (struct leaves_result){0};
}

/* Copies the matrices into the subset's, for conversion to distances. */
static void load(const struct subset *subset, float *const matrices[LEAVES_HALVES])
{
    const size_t count = subset->distances->host_count;
    for (int half = 0; half < LEAVES_HALVES; half++)
        memcpy(subset->distances->halves[half], matrices[half], count * count * sizeof **matrices);
}

struct leaves_result leaves_infer(const struct leaves_timings *timings, const bool *usable, int *leaf_of)
{
    const size_t count = timings->host_count;
    int *hosts = ranks_allocate(2 * count, sizeof *hosts), *leaf_by_latency = hosts + count;
    float *cells = ranks_allocate(LEAVES_HALVES * count * count, sizeof *cells);
    struct distances distances = {timings->host_count, {cells, cells + count * count}, LEAST_CONTENTION_GAP};
    struct subset all = {&distances, hosts, 0};
    for (int host = 0; host < timings->host_count; host++) {
        if (usable[host])
            hosts[all.count++] = host;
    }
    load(&all, timings->bytes_per_second);
    convert_rates(&all);
    struct leaves_result result = weigh(&all, "contention", leaf_of);

    if (timings->latency_is_reliable && result.confidence < LEAVES_CONVINCING) {
        distances.least_gap = LEAST_LATENCY_GAP;
        load(&all, timings->latency_seconds);
        convert_latencies(&all);
        const struct leaves_result other = weigh(&all, "latency", leaf_by_latency);
        if (other.confidence > result.confidence) {
            result = other;
            memcpy(leaf_of, leaf_by_latency, count * sizeof *leaf_of);
        }
    }
    for (size_t host = 0; result.leaf_count == 0 && host < count; host++)
        leaf_of[host] = LEAVES_UNPLACED;
    free(cells);
    free(hosts);
    return result;
}
