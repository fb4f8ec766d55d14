#include "tuner/projection/model.h"

#include <math.h>

enum { SWEEPS = 500, REWEIGHTINGS = 4 };

/* A few nodes show neither a crowded uplink nor a limit on the message rate, but a large job meets both. So
 * these two prices are at least such a part of a byte's and of a round's. */
static const double least_far_byte_share = 0.5, least_message_share = 0.01;

static void find_terms(const struct method *method, struct shape shape, size_t bytes,
                       double terms[PRICE_COUNT])
{
    const struct cost cost = cost_of(method, shape, bytes);
    terms[PRICE_ROUND] = (double)cost.rounds;
    terms[PRICE_MESSAGE] = (double)cost.messages;
    terms[PRICE_BYTE] = (double)cost.bytes;
    terms[PRICE_FAR_BYTE] = (double)cost.far_bytes;
    terms[PRICE_LOCAL_BYTE] = (double)cost.local_bytes;
}

static double total_seconds(const struct model *model, const double terms[PRICE_COUNT])
{
    double seconds = 0;
    for (enum price price = 0; price < PRICE_COUNT; price++)
        seconds += model->seconds[price] * terms[price];
    return seconds;
}

double model_seconds(const struct model *model, const struct method *method, struct shape shape, size_t bytes)
{
    double terms[PRICE_COUNT];
    find_terms(method, shape, bytes, terms);
    return total_seconds(model, terms);
}

struct equations {
    double left[PRICE_COUNT][PRICE_COUNT], right[PRICE_COUNT];
};

/* An observation that the model so far misses by much counts for less, since it was disturbed or met
 * something that no cost describes. */
static void add_observation(struct equations *equations, const struct model *so_far,
                            const struct observation *observation)
{
    double terms[PRICE_COUNT];
    find_terms(&observation->method, observation->shape, observation->bytes, terms);
    const double expected = total_seconds(so_far, terms),
                 miss = expected > 0 ? log2(observation->seconds / expected) : 0;
    const double weight =
        1 / (1 + miss * miss) / observation->seconds / (expected > 0 ? expected : observation->seconds);
    for (enum price row = 0; row < PRICE_COUNT; row++) {
        equations->right[row] += weight * terms[row] * observation->seconds;
        for (enum price column = 0; column < PRICE_COUNT; column++)
            equations->left[row][column] += weight * terms[row] * terms[column];
    }
}

/* Coordinate descent, which can keep the prices from going below zero. */
static void solve(const struct equations *equations, struct model *model)
{
    for (int sweep = 0; sweep < SWEEPS; sweep++)
        for (enum price price = 0; price < PRICE_COUNT; price++)
            if (equations->left[price][price] > 0)
                model->seconds[price] =
                    fmax(0, model->seconds[price] +
                                (equations->right[price] - total_seconds(model, equations->left[price])) /
                                    equations->left[price][price]);
}

struct model model_fit(const struct observation *observations, size_t count)
{
    struct model model = {{0}};
    for (int round = 0; round < REWEIGHTINGS; round++) {
        struct equations equations = {0};
        for (const struct observation *observation = observations; observation < observations + count;
             observation++)
            if (model_covers(observation->method.algorithm))
                add_observation(&equations, &model, observation);
        solve(&equations, &model);
    }
    double *seconds = model.seconds;
    seconds[PRICE_FAR_BYTE] = fmax(seconds[PRICE_FAR_BYTE], least_far_byte_share * seconds[PRICE_BYTE]);
    seconds[PRICE_MESSAGE] = fmax(seconds[PRICE_MESSAGE], least_message_share * seconds[PRICE_ROUND]);
    return model;
}
