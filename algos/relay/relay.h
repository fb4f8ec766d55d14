/* Passes the short blocks of an alltoallv, gatherv or scatterv on through other ranks, so that they share
 * messages.
 *
 * No rank knows the others' counts. So a block travels as a record with its source, destination and length,
 * and an empty block not at all. Who sends to whom depends on the placement alone, and a message has room for
 * the most records that could take it. Blocks above `eager` bytes go straight to their ranks afterwards,
 * which a receiver tells from the lack of a record. That makes these algorithms right, and their scratch
 * bounded, whatever the counts.
 *
 * Where steps are only listed and not carried out, every message has its greatest length. */
#pragma once

#include "algos/schedule.h"

enum { RELAY_HEADER_BYTES = 8, RELAY_RANK_LIMIT = 1 << 24, RELAY_LONGEST_BYTES = 32 * KIB, RELAY_KEEP = -1 };

#define RELAY_PARAMETERS [PARAMETER_EAGER] = {1, RELAY_LONGEST_BYTES, KIB, {256, 4 * KIB}}
#define RELAY_ENTRY .traits = TRAIT_RELAYS, .race_to_bytes = 4 * KIB

struct relay {
    struct schedule *schedule;
    const struct problem *problem;
    size_t eager_bytes;
    struct span held,
        arrived; /* the records that this rank has; a bit for each source whose record has come */
    size_t held_bytes;
    /* Records travel between groups of ranks: the nodes, or else each rank alone. */
    bool by_nodes;
    int groups, most_members, group, members, member;
};

/* One round of messages, each of which has room for `most_records`. */
struct hop {
    int sends, receives;
    size_t most_records;
    /* The rank at the other end of a message. */
    int (*peer)(const struct relay *relay, const struct hop *hop, int index, bool sends);
    /* The index of the message that takes a record for this rank, or RELAY_KEEP. */
    int (*route)(const struct relay *relay, const struct hop *hop, int destination);
    int stride, base; /* for those two */
};

/* The next three functions come in this order. */
struct relay relay_of(struct schedule *schedule, const struct problem *problem, bool by_nodes);
void relay_reserve(struct relay *relay, size_t eager_bytes, size_t most_records);

/* Makes a record of this rank's block for `destination`, if that is short. */
void relay_load(struct relay *relay, int destination);

void relay_hop(struct relay *relay, const struct hop *hop);

/* Puts the records, which must all be for this rank, in the output. */
void relay_deliver(struct relay *relay);

/* Moves the long blocks and this rank's own. */
void relay_finish(struct relay *relay);

/* The longest block for which `records` fit in `limit_bytes`, up to `eager_bytes`. 0 if none does. */
size_t relay_eager_bytes(size_t eager_bytes, size_t records, size_t limit_bytes, size_t ranks);

/* The cost of moving all blocks as long ones, given that of the direct algorithm. */
struct cost relay_direct_cost(const struct scale *scale, cost_function *direct);

static inline int relay_group_of(const struct relay *relay, int rank)
{
    return relay->by_nodes ? placement_node_of(relay->problem->placement, rank) : rank;
}

static inline int relay_member_of(const struct relay *relay, int rank)
{
    return relay->by_nodes ? placement_local_index(relay->problem->placement, rank) : 0;
}

/* As placement_member. `group` may be up to one round off. */
static inline int relay_rank(const struct relay *relay, int group, int member)
{
    group = wrap(group, relay->groups);
    return relay->by_nodes ? placement_member(relay->problem->placement, group, member) : group;
}
