#include "tuner/projection/outlook.h"

#include "algos/cost/limits.h"
#include "algos/registry.h"

#include <math.h>
#include <string.h>

enum { MODEST_WINDOW = 32 };

static const double one_sample_penalty = 0.2; /* among many candidates, one of the least sampled is lucky */
static const double favourite_bonus = 1.03;   /* saves a rule */
static const double alike_factor =
    2; /* a candidate this much slower than native may still be its algorithm */

struct measured_case outlook_case_at(const struct observation *first, const struct observation *end)
{
    const struct observation *next = first;
    while (next < end && shape_equals(next->shape, first->shape) && next->bytes == first->bytes)
        next++;
    return (struct measured_case){first, next};
}

const struct observation *outlook_find(struct measured_case measured, const struct method *method)
{
    for (const struct observation *observation = measured.first; observation < measured.end; observation++)
        if (memcmp(&observation->method, method, sizeof *method) == 0)
            return observation;
    return NULL;
}

const struct observation *outlook_find_native(struct measured_case measured)
{
    return outlook_find(measured, &(struct method){.algorithm = registry_native(
                                                       measured.first->method.algorithm->collective)});
}

/* Clears `fits` if the runtime would not run the method as it was measured. */
static double growth_of(const struct model *model, const struct observation *observation, int nodes,
                        size_t cap_bytes, bool *fits)
{
    const struct shape shape = {nodes, observation->shape.ppn};
    struct method here = observation->method, there = here;
    limits_apply(&here, observation->shape, observation->bytes, cap_bytes);
    *fits &= limits_apply(&there, shape, observation->bytes, cap_bytes) && !there.piece_bytes;
    return model_seconds(model, &there, shape, observation->bytes) /
           model_seconds(model, &here, observation->shape, observation->bytes);
}

/* A window beyond the measured ranks would put more messages in flight than were ever tried. */
static bool is_projectable(const struct observation *observation)
{
    const size_t ranks = (size_t)observation->shape.nodes * (size_t)observation->shape.ppn;
    return model_covers(observation->method.algorithm) &&
           observation->method.parameters.value[PARAMETER_WINDOW] <= most_of(ranks, MODEST_WINDOW);
}

/* The MPI's algorithm is unknown, so it is taken to grow as little as the most scalable candidate that it
 * resembles. And the MPI has no cap, so it may turn to a textbook algorithm that Tutti cannot afford. */
static double native_seconds_on(const struct model *model, struct measured_case measured, int nodes,
                                size_t cap_bytes)
{
    const double measured_seconds = outlook_find_native(measured)->seconds;
    double least_growth = INFINITY, uncapped_seconds = INFINITY;
    for (const struct observation *other = measured.first; other < measured.end; other++) {
        if (!model_covers(other->method.algorithm))
            continue;
        bool fits = true;
        const double growth = growth_of(model, other, nodes, cap_bytes, &fits);
        if (other->seconds <= alike_factor * measured_seconds)
            least_growth = fmin(least_growth, growth);
        if (!fits && !(other->method.algorithm->needs & NEED_SHARED_NODES))
            uncapped_seconds = fmin(uncapped_seconds, other->seconds * growth);
    }
    return fmin(uncapped_seconds, measured_seconds * (isfinite(least_growth) ? least_growth : 1));
}

static const struct observation *find_best(const struct model *model, struct measured_case measured,
                                           const int *nodes, int count, size_t cap_bytes,
                                           const struct observation *favoured)
{
    const struct observation *best = NULL;
    double best_score = INFINITY;
    for (const struct observation *candidate = measured.first; candidate < measured.end; candidate++) {
        bool fits = is_projectable(candidate);
        double score = candidate->seconds * (1 + one_sample_penalty / candidate->samples) /
                       (candidate == favoured ? favourite_bonus : 1);
        for (int index = 0; fits && index < count; index++)
            score *= pow(growth_of(model, candidate, nodes[index], cap_bytes, &fits), 1.0 / count);
        if (fits && score < best_score)
            best_score = score, best = candidate;
    }
    return best;
}

struct outlook outlook_for(const struct model *model, struct measured_case measured, const int *nodes,
                           int count, size_t cap_bytes, const struct method *favourite)
{
    const struct observation *best = find_best(model, measured, nodes, count, cap_bytes,
                                               favourite ? outlook_find(measured, favourite) : NULL);
    struct outlook worst = {0};
    for (int index = 0; index < count; index++) {
        const struct outlook outlook = {
            best, best ? best->seconds * growth_of(model, best, nodes[index], cap_bytes, &(bool){true}) : 0,
            native_seconds_on(model, measured, nodes[index], cap_bytes)};
        if (index == 0 || outlook.native_seconds * worst.seconds < worst.native_seconds * outlook.seconds)
            worst = outlook;
    }
    return worst;
}
