#include "tuner/projection/projection.h"

#include "algos/registry.h"
#include "base/array.h"
#include "tuner/output/rules.h"
#include "tuner/projection/outlook.h"

#include <math.h>
#include <stdlib.h>

enum {
    NODE_STEP = 4, /* an entry serves shapes up to 2x away, so its powers leave no gap */
    MOST_NODES = 4096,
    NEARBY_FACTOR = 4,        /* between sizes */
    LEAST_MEASURED_NODES = 4, /* on fewer, a tree, a ring and a star are much the same */
};

static const double least_gain = 1.05;
static const double error_share =
    0.25; /* most of an error in the times is native's too, and leaves the gain alone */

/* The observations of one collective at one ppn, sorted by nodes and then by size. */
struct evidence {
    const struct observation *first, *largest, *end; /* the second is the first on the most nodes */
    const struct observation *smaller;               /* likewise on the next count, or `largest` */
    struct model model, model_without_largest;
    size_t cap_bytes;
};

#define FOR_EACH_LARGEST_CASE(evidence, measured)                                                            \
    for (struct measured_case measured = outlook_case_at((evidence)->largest, (evidence)->end);              \
         (measured).first < (evidence)->end; (measured) = outlook_case_at((measured).end, (evidence)->end))  \
        if (outlook_find_native(measured))

static const struct observation *start_of_shape(const struct observation *first,
                                                const struct observation *end)
{
    const struct observation *start = end;
    while (start > first && shape_equals(start[-1].shape, end[-1].shape))
        start--;
    return start;
}

static struct evidence weigh(const struct observation *first, const struct observation *end, size_t cap_bytes)
{
    const struct observation *largest = start_of_shape(first, end);
    return (struct evidence){first,
                             largest,
                             end,
                             start_of_shape(first, largest),
                             model_fit(first, (size_t)(end - first)),
                             model_fit(first, (size_t)(largest - first)),
                             cap_bytes};
}

/* Projects a case of the largest shape without its own measurements. Returns what the winner really took
 * there, or NULL. */
static const struct observation *leave_out(const struct evidence *evidence, struct measured_case measured,
                                           struct outlook *outlook)
{
    const struct observation *first = evidence->smaller;
    while (first < evidence->largest && first->bytes != measured.first->bytes)
        first++;
    const struct measured_case smaller = outlook_case_at(first, evidence->largest);
    if (first == evidence->largest || !outlook_find_native(smaller))
        return NULL;
    *outlook = outlook_for(&evidence->model_without_largest, smaller, &measured.first->shape.nodes, 1,
                           evidence->cap_bytes, NULL);
    return outlook->best ? outlook_find(measured, &outlook->best->method) : NULL;
}

static double least_seconds(struct measured_case measured)
{
    double seconds = INFINITY;
    for (const struct observation *observation = measured.first; observation < measured.end; observation++)
        seconds = fmin(seconds, observation->seconds);
    return seconds;
}

/* Sums over the check's cases, of the logarithms of factors. */
struct misses {
    int cases;
    double error, regret, hope; /* the last is by how much the projected gains were too high */
};

static struct misses find_misses(const struct evidence *evidence, size_t least_bytes, size_t most_bytes)
{
    struct misses misses = {0};
    FOR_EACH_LARGEST_CASE(evidence, measured)
    {
        struct outlook outlook;
        const size_t bytes = measured.first->bytes;
        const struct observation *real =
            bytes < least_bytes || bytes > most_bytes ? NULL : leave_out(evidence, measured, &outlook);
        if (!real)
            continue;
        misses.cases++;
        misses.error += fabs(log(outlook.seconds / real->seconds));
        misses.regret += log(real->seconds / least_seconds(measured));
        misses.hope += fmax(0, log(outlook.native_seconds / outlook.seconds) -
                                   log(outlook_find_native(measured)->seconds / real->seconds));
    }
    return misses;
}

static struct projection_check check(const struct evidence *evidence)
{
    const struct misses all = find_misses(evidence, 0, SIZE_MAX);
    struct projection_check result = {evidence->first->method.algorithm->collective, evidence->largest->shape,
                                      .cases = all.cases, .model = evidence->model};
    if (all.cases) {
        result.from_nodes = evidence->smaller->shape.nodes;
        result.error = expm1(all.error / all.cases);
        result.regret = expm1(all.regret / all.cases);
    }
    return result;
}

/* The gain that a candidate needs, by the check at nearby sizes. It grows with the distance, as the errors of
 * independent steps like the check's would. */
static double margin_for(const struct evidence *evidence, size_t bytes, int nodes)
{
    const double measured = evidence->largest->shape.nodes;
    struct misses misses = find_misses(evidence, bytes / NEARBY_FACTOR, bytes * NEARBY_FACTOR);
    if (!misses.cases)
        misses = find_misses(evidence, 0, SIZE_MAX);
    if (!misses.cases || measured < LEAST_MEASURED_NODES)
        return INFINITY;
    const double steps = log(nodes / measured) / log(measured / evidence->smaller->shape.nodes);
    return fmax(least_gain, exp(fmax(misses.hope, error_share * misses.error) / misses.cases * sqrt(steps)));
}

/* An entry also serves node counts that are no power of two. */
static struct outlook outlook_at(const struct evidence *evidence, struct measured_case measured, int nodes,
                                 const struct observation *favourite)
{
    const int counts[] = {nodes, nodes + nodes / 2};
    return outlook_for(&evidence->model, measured, counts, sizeof counts / sizeof *counts,
                       evidence->cap_bytes, favourite ? &favourite->method : NULL);
}

static double gain_of(struct outlook outlook)
{
    return outlook.best ? outlook.native_seconds / outlook.seconds : 0;
}

/* A gain at one size alone is noise, or a quirk of the measured shape. So it counts only as far as a nearby
 * size has one too, if there is any. */
static double gain_nearby(const struct evidence *evidence, size_t bytes, int nodes)
{
    double gain = NAN;
    FOR_EACH_LARGEST_CASE(evidence, other)
    if (other.first->bytes != bytes && other.first->bytes >= bytes / NEARBY_FACTOR &&
        other.first->bytes <= bytes * NEARBY_FACTOR)
        gain = fmax(gain, gain_of(outlook_at(evidence, other, nodes, NULL)));
    return gain;
}

/* Where the network rule is in doubt, the node phases may still gain. They save the same time on any number
 * of nodes. */
static const struct observation *fall_back(struct measured_case measured, double native_seconds,
                                           double *speedup)
{
    const struct observation *native = outlook_find_native(measured);
    *speedup = 1;
    for (const struct observation *other = measured.first; other < measured.end; other++)
        if (other->method.algorithm->traits & TRAIT_NATIVE_PHASE &&
            other->seconds * least_gain <= native->seconds) {
            *speedup = native_seconds / (native_seconds - (native->seconds - other->seconds));
            return other;
        }
    return native;
}

/* Returns whether any size is served. */
static bool pick_winners(const struct evidence *evidence, int nodes, struct measurement *winners,
                         size_t *count)
{
    const struct observation *winner = NULL;
    bool serves = false;
    *count = 0;
    FOR_EACH_LARGEST_CASE(evidence, measured)
    {
        const size_t bytes = measured.first->bytes;
        const struct outlook outlook = outlook_at(evidence, measured, nodes, winner);
        struct measurement *result = &winners[(*count)++];
        *result = (struct measurement){
            bytes, .speedup = fmin(gain_of(outlook), gain_nearby(evidence, bytes, nodes))};
        winner = outlook.best && result->speedup >= margin_for(evidence, bytes, nodes)
                     ? outlook.best
                     : fall_back(measured, outlook.native_seconds, &result->speedup);
        const struct choice choice = method_choice(&winner->method);
        choice_format(&choice, result->choice);
        serves |= !algorithm_is_native(winner->method.algorithm);
    }
    return serves;
}

static bool project(const struct evidence *evidence, struct projection *projection, bool *serves,
                    struct error *error)
{
    const struct projection_check checked = check(evidence);
    struct projection_check *checks = array_grow(projection->checks, projection->check_count, sizeof *checks);
    if (checks)
        (projection->checks = checks)[projection->check_count++] = checked;
    struct measurement *winners = calloc((size_t)(evidence->end - evidence->largest) + 1, sizeof *winners);
    bool ok = (checks && winners) || error_set(error, "out of memory for the projection");
    for (int nodes = NODE_STEP; ok && nodes <= MOST_NODES; nodes *= NODE_STEP) {
        size_t count = 0;
        if (nodes > checked.shape.nodes)
            *serves |= pick_winners(evidence, nodes, winners, &count);
        ok = !count || rules_add_series(&projection->rules,
                                        &(struct series){FAMILY_TUTTI,
                                                         SECTION_PROJECTED,
                                                         checked.collective,
                                                         {nodes, checked.shape.ppn}},
                                        winners, count, error);
    }
    free(winners);
    return ok;
}

/* Leaves out what this release no longer has. */
static size_t observe(enum collective collective, const struct typical_time *times, size_t count,
                      struct observation *observations)
{
    struct observation *next = observations;
    for (const struct typical_time *time = times; time < times + count; time++) {
        struct choice choice;
        struct error ignored;
        *next = (struct observation){.shape = time->shape, time->bytes, time->samples, time->seconds};
        next += choice_parse(time->choice, &choice, &ignored) &&
                method_resolve(collective, &choice, &next->method, &ignored);
    }
    return (size_t)(next - observations);
}

static bool project_collective(enum collective collective, const struct typical_time *times, size_t count,
                               size_t cap_bytes, struct projection *projection, struct error *error)
{
    struct observation *observations = calloc(count + 1, sizeof *observations);
    if (!observations)
        return error_set(error, "out of memory for the projection");
    const struct observation *const end = observations + observe(collective, times, count, observations);
    bool ok = true, serves = false;
    for (const struct observation *first = observations, *next = first; ok && first < end; first = next) {
        while (next < end && next->shape.ppn == first->shape.ppn)
            next++;
        const struct evidence evidence = weigh(first, next, cap_bytes);
        ok = project(&evidence, projection, &serves, error);
    }
    struct table_entries *entries = &projection->rules.entries[SECTION_PROJECTED][collective];
    while (!serves && entries->count)
        free(entries->items[--entries->count].rules);
    free(observations);
    return ok;
}

bool projection_make(struct database *database, const struct table_cluster *cluster,
                     collective_set collectives, size_t cap_bytes, struct projection *projection,
                     struct error *error)
{
    *projection = (struct projection){0};
    bool ok = true;
    for (enum collective collective = 0; ok && collective < COLLECTIVE_BLOCKING_COUNT; collective++) {
        struct typical_time *times = NULL;
        size_t count = 0;
        /* One rule for all sizes cannot follow a crossover that moves. */
        const bool is_wanted = collectives & collective_bit(collective) &&
                               (collective_has_sizes(collective) || collective == COLLECTIVE_BARRIER);
        ok = !is_wanted || (results_load_typical(database, cluster, collective, &times, &count, error) &&
                            project_collective(collective, times, count, cap_bytes, projection, error));
        free(times);
    }
    return ok;
}

void projection_free(struct projection *projection)
{
    table_free(&projection->rules);
    free(projection->checks);
}

void projection_print(const struct projection *projection, FILE *stream)
{
    double error = 0, regret = 0;
    int cases = 0, served = 0;
    for (const struct projection_check *check = projection->checks;
         check < projection->checks + projection->check_count; check++) {
        error += check->cases * log1p(check->error);
        regret += check->cases * log1p(check->regret);
        cases += check->cases;
    }
    for (enum collective collective = 0; collective < COLLECTIVE_COUNT; collective++)
        served += projection->rules.entries[SECTION_PROJECTED][collective].count > 0;
    if (!projection->check_count)
        return;
    fprintf(stream, "\nProjected to %d nodes, not measured: rules for %d collective%s.\n", MOST_NODES, served,
            served == 1 ? "" : "s");
    if (cases)
        fprintf(stream,
                "With the most nodes left out, %d projected times were %.0f%% off, and the projected winners "
                "%.0f%% slower than the best.\n",
                cases, 100 * expm1(error / cases), 100 * expm1(regret / cases));
    else
        fprintf(stream,
                "Only node phases are projected. For more, tune two node counts above one, the larger at "
                "least %d.\n",
                LEAST_MEASURED_NODES);
}
