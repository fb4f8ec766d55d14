#include "runtime/size_class.h"

#include "base/extremes.h"

enum {
    MOST_DOUBLINGS = 6,          /* of the pause: a change of class shows within 64 calls */
    MOST_PAUSED_BYTES = 1 << 20, /* beside which a vote costs little, and a wrong rule much */
    PEER_BYTES = 1 << 10,        /* what a peer costs besides its block */
};

const struct rule *size_class_rule(const struct size_class *class, const struct rules *rules,
                                   enum collective collective)
{
    const bool is_sparse = class->is_sparse && collective == COLLECTIVE_ALLTOALLV && rules->of_sparse;
    return rule_for_size(is_sparse ? rules->of_sparse : rules->of[OPERANDS_EXACT][collective], class->bytes);
}

bool size_class_is_due(struct size_class *class, const struct rules *rules, enum collective collective,
                       int ranks, struct size_ballot *own)
{
    own->missed = class->missed;
    if (!class->to_skip)
        return true;
    class->to_skip--;
    class->missed |= (size_t)own->longest_bytes > size_class_rule(class, rules, collective)->up_to_bytes ||
                     (class->is_sparse && own->peers > table_sparse_peers(ranks));
    return false;
}

void size_class_adopt(struct size_class *class, const struct rules *rules, enum collective collective,
                      int ranks, const struct size_ballot *all)
{
    struct size_class next = {(size_t)all->longest_bytes,
                              .is_sparse = rules->of_sparse && all->peers <= table_sparse_peers(ranks),
                              .repeats = 1};
    if (!all->missed &&
        size_class_rule(&next, rules, collective) == size_class_rule(class, rules, collective))
        next.repeats = class->repeats + (class->repeats <= MOST_DOUBLINGS);
    /* Most ranks of a gatherv or scatterv have one peer, and would not otherwise wait for the rest. */
    const size_t peers = collective == COLLECTIVE_ALLTOALLV ? most_of((size_t)all->peers, 1) : 1;
    next.to_skip = (uint8_t)least_of((1U << (next.repeats - 1)) - 1,
                                     MOST_PAUSED_BYTES / peers / (next.bytes + PEER_BYTES));
    *class = next;
}
