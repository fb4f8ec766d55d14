#include "algos/cost/cost.h"

/* This leaves room for a factor of the ranks, the ppn and a few thousand. */
size_t cost_largest_bytes(struct shape shape)
{
    return most_of(((size_t)1 << 52) / (size_t)shape.nodes / (size_t)shape.ppn / (size_t)shape.ppn, 1);
}

struct cost cost_of(const struct method *method, struct shape shape, size_t bytes)
{
    const size_t *value = method->parameters.value, nodes = (size_t)shape.nodes, ppn = (size_t)shape.ppn;
    return method->algorithm->cost(&(struct scale){
        .nodes = nodes,
        .ppn = ppn,
        .ranks = nodes * ppn,
        .bytes = most_of(least_of(bytes, cost_largest_bytes(shape)), 1),
        .chunk = value[PARAMETER_CHUNK] ? value[PARAMETER_CHUNK] : SIZE_MAX,
        .radix = value[PARAMETER_RADIX] ? value[PARAMETER_RADIX] : 2,
        .window = most_of(value[PARAMETER_WINDOW], 1),
        .leaders = most_of(least_of(value[PARAMETER_LEADERS], ppn), 1),
        .eager = most_of(value[PARAMETER_EAGER], 1),
        .scratch_limit_bytes = method_scratch_limit_bytes(method),
    });
}

struct cost cost_then(struct cost first, struct cost second)
{
    return (struct cost){first.rounds + second.rounds,
                         first.messages + second.messages,
                         first.bytes + second.bytes,
                         first.far_bytes + second.far_bytes,
                         first.local_bytes + second.local_bytes,
                         most_of(first.scratch_bytes, second.scratch_bytes)};
}

struct cost cost_times(struct cost cost, uint64_t count)
{
    return (struct cost){cost.rounds * count,    cost.messages * count,    cost.bytes * count,
                         cost.far_bytes * count, cost.local_bytes * count, cost.scratch_bytes};
}

struct scale scale_of_leaders(const struct scale *scale, uint64_t bytes)
{
    struct scale leaders = *scale;
    leaders.ranks = scale->nodes;
    leaders.ppn = 1;
    leaders.bytes = bytes;
    return leaders;
}

struct scale scale_of_lone_ranks(const struct scale *scale)
{
    struct scale ranks = *scale;
    ranks.nodes = scale->ranks;
    ranks.ppn = 1;
    return ranks;
}

uint64_t cost_rounds(uint64_t count, uint64_t radix)
{
    uint64_t rounds = 0;
    for (uint64_t reached = 1; reached < count; reached *= radix)
        rounds++;
    return rounds;
}

uint64_t cost_fan_out(uint64_t count, uint64_t radix)
{
    uint64_t messages = 0;
    for (uint64_t reached = 1; reached < count; reached *= radix)
        messages += least_of(radix - 1, (count - 1) / reached);
    return messages;
}
