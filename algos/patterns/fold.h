/* Lets an algorithm for a power of two serve any count. The first members pair up, and in each pair the odd
 * one hands its data to the even one and rests. Each of the active members stands for a run of the original
 * ones, so their order is kept. */
#pragma once

#include "algos/schedule.h"

enum { FOLD_NOBODY = -1 };

struct fold {
    int count;   /* of active members: a power of two */
    int pairs;   /* how many of them stand for two */
    int index;   /* among them, of the one that stands for this member */
    int partner; /* the other member of its pair, or FOLD_NOBODY */
    bool rests;
};

static inline struct fold fold_of(int member, int members)
{
    const int count = 1 << (31 - __builtin_clz((unsigned)members)), pairs = members - count;
    if (member < 2 * pairs)
        return (struct fold){count, pairs, member / 2, member ^ 1, member % 2 == 1};
    return (struct fold){count, pairs, member - pairs, FOLD_NOBODY, false};
}

/* The original number of an active member, which begins its run; the member count for the one past the last.
 */
static inline int fold_member(const struct fold *fold, int index)
{
    return index < fold->pairs ? 2 * index : index + fold->pairs;
}

/* The blocks of the aligned group of `size` active members that `index` is in. */
static inline struct span fold_range(const struct fold *fold, const struct buffer *buffer, int index,
                                     int size)
{
    const int first = fold_member(fold, index & -size);
    return buffer_range(buffer, first, fold_member(fold, (index & -size) + size) - first);
}
