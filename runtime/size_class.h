/* The size class of an alltoallv, gatherv or scatterv: its longest block between two ranks, and whether it is
 * sparse. No rank knows that alone, so the ranks vote. A vote costs an allreduce, so while the rule stays the
 * same they vote ever less often on short calls, and keep the last class in between. Every algorithm is right
 * for every class. */
#pragma once

#include "algos/rules.h"

/* One collective's, on one communicator. A zeroed one has yet to vote. */
struct size_class {
    size_t bytes;
    bool is_sparse;
    bool missed;     /* since the last vote, this rank has made a call that is beyond the class */
    uint8_t repeats; /* votes in a row that gave the same rule */
    uint8_t to_skip;
};

/* What one rank knows of a call. The vote takes the greatest of each. */
struct size_ballot {
    int64_t longest_bytes, peers, missed;
};

enum { SIZE_CLASS_COUNT = 3 };

static inline int size_class_index(enum collective collective)
{
    return collective == COLLECTIVE_ALLTOALLV ? 0 : collective == COLLECTIVE_GATHERV ? 1 : 2;
}

/* For a collective in `by_size_class`. */
const struct rule *size_class_rule(const struct size_class *class, const struct rules *rules,
                                   enum collective collective);

/* Comes once per call, and returns the same on all ranks. Completes the ballot if they are to vote. */
bool size_class_is_due(struct size_class *class, const struct rules *rules, enum collective collective,
                       int ranks, struct size_ballot *own);

void size_class_adopt(struct size_class *class, const struct rules *rules, enum collective collective,
                      int ranks, const struct size_ballot *all);
