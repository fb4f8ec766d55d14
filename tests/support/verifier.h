/* Checks a generator on all ranks at once, in one process, with symbols in place of data. It finds:
 *   - deadlock without send buffering, and messages or node phases that do not match;
 *   - spans out of bounds, cut inside an element, partly overlapping, or touched while in flight;
 *   - reads of what was never written, and writes to the input or between the output's blocks;
 *   - a result that does not hold each contribution exactly once, or with TRAIT_RANK_ORDER not in rank order;
 *   - with TRAIT_FIXED_TREE, any other expression than that tree;
 *   - an allreduce whose ranks combine differently, and a barrier that a rank can leave early. */
#pragma once

#include "algos/topology.h"

enum { VERIFIER_RANK_LIMIT = 65535 };

struct verifier_case {
    const struct method *method;
    const struct topology *topology;
    int root;
    size_t elements;      /* in a block; varying blocks have from none to twice as many */
    size_t element_bytes; /* for reductions; anything else moves single bytes */
    bool in_place;        /* buffers overlap as call.h says, as far as the algorithm has to accept */
};

/* False with the first fault, or when out of memory. Takes 16 bytes for each element of every rank's buffers.
 */
bool verifier_check(const struct verifier_case *test, struct error *error);
