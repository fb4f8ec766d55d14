/* Turns an algorithm's declared cost into time, with a price for each of its terms that is fitted to
 * measurements. */
#pragma once

#include "algos/cost/cost.h"

struct observation {
    struct method method;
    struct shape shape;
    size_t bytes;
    int samples;
    double seconds;
};

/* A call has no fixed price: on a few nodes that could stand in for the messages', and hide their growth. */
enum price { PRICE_ROUND, PRICE_MESSAGE, PRICE_BYTE, PRICE_FAR_BYTE, PRICE_LOCAL_BYTE, PRICE_COUNT };

struct model {
    double seconds[PRICE_COUNT]; /* none is negative */
};

/* Whether the declared cost describes all that the algorithm does, which it cannot where the MPI takes part.
 */
static inline bool model_covers(const struct algorithm *algorithm)
{
    return algorithm->cost && !(algorithm->traits & TRAIT_NATIVE_PHASE);
}

/* Fits the observations that it covers, by least squares of the relative error. */
struct model model_fit(const struct observation *observations, size_t count);

double model_seconds(const struct model *model, const struct method *method, struct shape shape,
                     size_t bytes);
