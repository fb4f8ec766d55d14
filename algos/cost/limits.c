#include "algos/cost/limits.h"

#include "algos/shm/arena.h"

#include <string.h>

enum {
    LEAST_SCRATCH_FRACTION = 4,              /* of a cap so low that the rings would take it all */
    LISTED_BYTES_PER_RANK = 2 * sizeof(int), /* its node, and its rank in the world */
    CHUNK_GROWTH = 4,
};

size_t limits_scratch_bytes(enum collective collective, struct shape shape, size_t cap_bytes)
{
    const struct collective_traits *traits = &collective_traits[collective];
    cap_bytes = least_of(cap_bytes ? cap_bytes : TABLE_DEFAULT_MEMORY_BYTES, METHOD_MOST_SCRATCH_BYTES);
    const struct arena_plan plan = arena_plan(shape.ppn, cap_bytes, SIZE_MAX, false);
    const size_t ring_bytes =
        shape.ppn == 1 ? 0
                       : least_of(arena_initial_bytes(&plan), cap_bytes - cap_bytes / LEAST_SCRATCH_FRACTION);
    const size_t block_lists = (size_t)(traits->input == BUFFER_VARYING) + (traits->output == BUFFER_VARYING);
    const size_t taken_bytes = ring_bytes + (size_t)shape.nodes * (size_t)shape.ppn *
                                                (LISTED_BYTES_PER_RANK + block_lists * sizeof(struct block));
    return taken_bytes < cap_bytes ? cap_bytes - taken_bytes : 1;
}

static size_t power_of_two_from(size_t bytes)
{
    return bytes <= 1 ? 1 : bytes > SIZE_MAX / 2 ? SIZE_MAX : (size_t)2 << cost_doublings(bytes - 1);
}

static void lengthen_chunks(struct method *method, struct shape shape, size_t bytes)
{
    size_t *chunk = &method->parameters.value[PARAMETER_CHUNK];
    const size_t longest = method->algorithm->parameters[PARAMETER_CHUNK].maximum;
    while (*chunk && *chunk < least_of(bytes * (size_t)shape.ppn, longest) &&
           cost_of(method, shape, bytes).messages > LIMITS_MESSAGES)
        *chunk = least_of(*chunk * CHUNK_GROWTH, longest);
}

static bool fits(const struct method *method, struct shape shape, size_t bytes)
{
    const struct cost cost = cost_of(method, shape, bytes);
    return method->scratch_limit_bytes > 1 && cost.scratch_bytes <= method->scratch_limit_bytes &&
           cost.messages <= LIMITS_MESSAGES;
}

bool limits_apply(struct method *method, struct shape shape, size_t bytes, size_t cap_bytes)
{
    const enum collective collective = method->algorithm->collective;
    const struct collective_traits *traits = &collective_traits[collective];
    if (!method->algorithm->cost)
        return true;
    method->scratch_limit_bytes = limits_scratch_bytes(collective, shape, cap_bytes);
    if (shape.nodes == 1)
        return true;
    bytes = traits->sized ? least_of(power_of_two_from(bytes), cost_largest_bytes(shape)) : 1;
    const struct method given = *method;
    lengthen_chunks(method, shape, bytes);
    if (fits(method, shape, bytes))
        return true;
    *method = given;
    if (traits->input != BUFFER_ONE || traits->output != BUFFER_ONE)
        return false;
    for (size_t piece = 1; piece < bytes && fits(method, shape, piece); piece *= 2)
        method->piece_bytes = piece;
    return method->piece_bytes > 0;
}

static bool does_the_same(const struct method *method, struct shape shape, size_t bytes, size_t other_bytes,
                          size_t cap_bytes)
{
    struct method one = *method, other = *method;
    return limits_apply(&one, shape, bytes, cap_bytes) ==
               limits_apply(&other, shape, other_bytes, cap_bytes) &&
           memcmp(&one, &other, sizeof one) == 0;
}

size_t limits_last_bytes(const struct method *method, struct shape shape, size_t bytes, size_t last_bytes,
                         size_t cap_bytes)
{
    if (!method->algorithm->cost || shape.nodes == 1 ||
        !collective_traits[method->algorithm->collective].sized)
        return last_bytes;
    for (size_t top = power_of_two_from(bytes); top < least_of(last_bytes, cost_largest_bytes(shape));
         top *= 2)
        if (!does_the_same(method, shape, bytes, 2 * top, cap_bytes))
            return top;
    return last_bytes;
}
