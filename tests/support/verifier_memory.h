/* The verifier's picture of all ranks' buffers, before and after a collective. */
#pragma once

#include "tests/support/verifier.h"

/* The expression that one element holds, as fingerprints: two different ones agree by a chance of about
 * 2^-32. */
struct symbol {
    uint32_t sum;         /* of its contributions, whatever their order */
    uint32_t tree;        /* of the way that they were combined */
    uint16_t first, last; /* they are these ranks' and those between, in order; if not, first > last */
};

struct cell {
    struct symbol symbol;
    uint16_t sends; /* that are reading it */
    bool written : 1, being_received : 1, read_only : 1;
};

struct rank_memory {
    struct cell *areas[AREA_COUNT]; /* input and output may overlap */
    size_t lengths[AREA_COUNT];
    struct cell *cells;
    struct block *blocks;
};

struct memory {
    const struct verifier_case *test;
    const struct collective_traits *traits;
    int ranks;
    struct reduction reduction; /* gives the size of every element, whether the collective reduces or not */
    struct call *calls;
    struct rank_memory *of_rank;
};

/* Lays out the calls and fills their inputs. Call memory_free even after a failure, which means out of
 * memory. */
bool memory_create(struct memory *memory, const struct verifier_case *test);
void memory_free(struct memory *memory);

bool memory_check_results(const struct memory *memory, struct error *error);

struct symbol symbol_combine(struct symbol left, struct symbol right);

/* How many of `count` operands, at least two, are on the left of the fixed tree's top. */
static inline int fixed_tree_left_count(int count)
{
    return 1 << (31 - __builtin_clz((unsigned)count - 1));
}
