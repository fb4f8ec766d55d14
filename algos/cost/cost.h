/* What a message-passing algorithm declares that it costs, on full nodes with equal blocks. The chooser keeps
 * calls within the memory cap by it, and the tuner projects its measurements to larger jobs. All of it is
 * integer arithmetic, so every rank gets the same. */
#pragma once

#include "algos/algorithm.h"
#include "base/extremes.h"

/* A call, and the method's parameters, all at least 1. `chunk` is unbounded where there is none. */
struct scale {
    uint64_t nodes, ppn, ranks, bytes;
    uint64_t chunk, radix, window, leaders, eager, scratch_limit_bytes;
};

struct cost {
    uint64_t rounds;        /* latencies that follow one another */
    uint64_t messages;      /* that the busiest rank sends, or receives */
    uint64_t bytes;         /* that pass through nodes' links one after another */
    uint64_t far_bytes;     /* those of them that all nodes send at once, wherever the switches are */
    uint64_t local_bytes;   /* that the busiest rank copies or reduces */
    uint64_t scratch_bytes; /* at most, on any rank and placement */
};

/* `method` must have a cost. */
struct cost cost_of(const struct method *method, struct shape shape, size_t bytes);

/* The largest size whose cost can be computed. Larger ones are taken to cost the same. */
size_t cost_largest_bytes(struct shape shape);

/* One phase after the other. The second may reuse the first's scratch. */
struct cost cost_then(struct cost first, struct cost second);

/* A phase that is repeated. */
struct cost cost_times(struct cost cost, uint64_t count);

/* The same call among one rank of each node, with blocks of `bytes`. */
struct scale scale_of_leaders(const struct scale *scale, uint64_t bytes);

/* The same call, as if each rank had a node to itself. */
struct scale scale_of_lone_ranks(const struct scale *scale);

/* The rounds in which `count` members are reached, if those reached grow `radix`-fold in each. */
uint64_t cost_rounds(uint64_t count, uint64_t radix);

/* The messages that the first of them sends meanwhile. */
uint64_t cost_fan_out(uint64_t count, uint64_t radix);

/* The steps of recursive doubling or halving, and whether some members must first be folded in (see
 * patterns/fold.h). */
static inline uint64_t cost_doublings(uint64_t count)
{
    return 63 - (uint64_t)__builtin_clzll(count);
}

static inline uint64_t cost_folds(uint64_t count)
{
    return (count & (count - 1)) != 0;
}
