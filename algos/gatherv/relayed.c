/* Gatherv and scatterv whose short blocks are relayed (see relay/relay.h) along a k-nomial tree: of the ranks
 * in `knomial`, and of one leader per node in `hierarchical`. They win for short blocks on many ranks. They
 * cost log_k(P) rounds, or log_k(N) and one within the node, and on the root room for three records per rank.
 */
#include "algos/patterns/phases.h"
#include "algos/relay/relay.h"

enum { RECORDS_PER_RANK = 3 };

/* From the root's group. */
static int distance_of(const struct relay *relay, int group)
{
    return wrap(group - relay_group_of(relay, relay->problem->root), relay->groups);
}

static int leader_of(const struct relay *relay, int group)
{
    return relay_rank(relay, group, relay_member_of(relay, relay->problem->root));
}

static bool leads(const struct relay *relay)
{
    return leader_of(relay, relay->group) == relay->problem->rank;
}

/* Within a group, messages are numbered without the leader. */
static int member_or_leader(const struct relay *relay, const struct hop *hop, int index, bool sends)
{
    (void)hop, (void)sends;
    return leads(relay) ? relay_rank(relay, relay->group, index + (index >= relay->member))
                        : leader_of(relay, relay->group);
}

static int to_member(const struct relay *relay, const struct hop *hop, int destination)
{
    (void)hop;
    const int member = relay_member_of(relay, destination);
    return !leads(relay) ? 0 : member == relay->member ? RELAY_KEEP : member - (member > relay->member);
}

/* Between groups, `stride` is the weight of a digit of the distance. A parent has a zero there. */
static int child_or_parent(const struct relay *relay, const struct hop *hop, int index, bool sends)
{
    (void)sends;
    const int digit = distance_of(relay, relay->group) / hop->stride % hop->base;
    return leader_of(relay, relay->group + (digit ? -digit : index + 1) * hop->stride);
}

static int to_subtree(const struct relay *relay, const struct hop *hop, int destination)
{
    return destination == relay->problem->root
               ? 0
               : distance_of(relay, relay_group_of(relay, destination)) / hop->stride % hop->base - 1;
}

/* `below` and `above` count the messages on the two sides of this rank. */
static void take_level(struct relay *relay, struct hop hop, int below, int above, bool gathers)
{
    hop.sends = gathers ? above : below;
    hop.receives = gathers ? below : above;
    if (below || above)
        relay_hop(relay, &hop);
}

static void take_digit(struct relay *relay, int64_t weight, bool gathers)
{
    const int radix = problem_radix(relay->problem), distance = distance_of(relay, relay->group);
    if (!leads(relay) || distance % weight)
        return;
    const bool is_child = distance / weight % radix != 0;
    const int children = (int)least_of((size_t)radix - 1, (size_t)((relay->groups - 1 - distance) / weight));
    const size_t records =
        least_of((size_t)weight, (size_t)(relay->groups - weight)) * (size_t)relay->most_members;
    take_level(relay, (struct hop){.most_records = records, child_or_parent, to_subtree, (int)weight, radix},
               is_child ? 0 : children, is_child, gathers);
}

static void take_group(struct relay *relay, bool gathers)
{
    take_level(relay, (struct hop){.most_records = 1, member_or_leader, to_member},
               leads(relay) ? relay->members - 1 : 0, !leads(relay), gathers);
}

static size_t eager_bytes_for(size_t eager_bytes, size_t groups, size_t members, size_t limit_bytes)
{
    return relay_eager_bytes(eager_bytes, RECORDS_PER_RANK * groups * members, limit_bytes / 2,
                             groups * members);
}

static void follow_tree(struct schedule *schedule, const struct problem *problem, bool by_nodes, bool gathers)
{
    struct relay relay = relay_of(schedule, problem, by_nodes);
    const int radix = problem_radix(problem), distance = distance_of(&relay, relay.group);
    const size_t members = (size_t)relay.most_members;
    int64_t subtree = 1;
    while (subtree < relay.groups && distance % (subtree * radix) == 0)
        subtree *= radix;
    relay_reserve(&relay,
                  eager_bytes_for(problem->parameters.value[PARAMETER_EAGER], (size_t)relay.groups, members,
                                  problem->scratch_limit_bytes),
                  leads(&relay) ? least_of((size_t)subtree, (size_t)relay.groups) * members : 1);
    if (gathers) {
        relay_load(&relay, problem->root);
        take_group(&relay, true);
        for (int64_t weight = 1; weight <= subtree && weight < relay.groups; weight *= radix)
            take_digit(&relay, weight, true);
    } else {
        for (int rank = 0; problem->rank == problem->root && rank < problem->ranks; rank++)
            relay_load(&relay, rank);
        for (int64_t weight = subtree; weight > 0; weight /= radix)
            if (weight < relay.groups)
                take_digit(&relay, weight, false);
        take_group(&relay, false);
    }
    relay_deliver(&relay);
    relay_finish(&relay);
}

static struct cost cost_by_nodes(const struct scale *scale)
{
    const struct scale leaders = scale_of_leaders(scale, scale->ppn * (RELAY_HEADER_BYTES + scale->bytes));
    const size_t eager_bytes =
        eager_bytes_for(scale->eager, scale->nodes, scale->ppn, scale->scratch_limit_bytes);
    struct cost cost = gather_knomial_cost(&leaders);
    cost.messages += scale->ppn - 1;
    if (scale->bytes > eager_bytes)
        cost = cost_then((struct cost){cost.rounds, .messages = cost.messages},
                         relay_direct_cost(scale, gather_linear_cost));
    cost.scratch_bytes =
        RECORDS_PER_RANK * scale->ranks * (RELAY_HEADER_BYTES + eager_bytes) + scale->ranks / 8;
    return cost;
}

static struct cost cost_by_ranks(const struct scale *scale)
{
    const struct scale ranks = scale_of_lone_ranks(scale);
    return cost_by_nodes(&ranks);
}

// clang-format off
#define DEFINE(upper, lower, gathers, name, by_nodes, more_needs, cost_of_form) \
    static void generate_##lower##_##name(struct schedule *schedule, const struct problem *problem) \
    { \
        follow_tree(schedule, problem, by_nodes, gathers); \
    } \
    const struct algorithm lower##_##name = { \
        COLLECTIVE_##upper, #name, .parameters = {RADIX(4, 2, 4, 8), RELAY_PARAMETERS}, \
        .needs = NEED_SEVERAL_NODES | (more_needs), RELAY_ENTRY, .generate = generate_##lower##_##name, \
        .cost = (cost_of_form)};

DEFINE(GATHERV, gatherv, true, knomial, false, 0, cost_by_ranks)
DEFINE(GATHERV, gatherv, true, hierarchical, true, NEED_SHARED_NODES, cost_by_nodes)
DEFINE(SCATTERV, scatterv, false, knomial, false, 0, cost_by_ranks)
DEFINE(SCATTERV, scatterv, false, hierarchical, true, NEED_SHARED_NODES, cost_by_nodes)
// clang-format on
