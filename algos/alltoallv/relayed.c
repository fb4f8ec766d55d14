/* Alltoallv whose short blocks are relayed (see relay/relay.h).
 *
 * `bruck` moves them as Bruck's alltoall does: a round for each digit of their distance, in base radix. In
 * `hierarchical` a node's leaders first collect them, each for its share of every node's ranks, then do the
 * same among the nodes, and hand out what arrives. Where the records could exceed the scratch limit, a node
 * takes more leaders, and after that a pass takes only some of the distances.
 *
 * They win for short blocks, dense or skewed, and the second with several ranks per node.
 * They cost log_k(P) rounds of k - 1 messages, or log_k(N) on the leaders alone and two within the node. */
#include "algos/patterns/exchange.h"
#include "algos/patterns/phases.h"
#include "algos/relay/relay.h"

/* What all ranks work out alike. */
struct passes {
    size_t leaders, distances, eager_bytes; /* the second per pass */
    size_t pair_records;                    /* that one leader may have from one group for another */
    size_t copies;                          /* of them in scratch: held, outgoing and incoming */
};

static struct passes plan_passes(const struct scale *groups, size_t least_members)
{
    const size_t limit_bytes = groups->scratch_limit_bytes / 2, members = groups->ppn;
    /* All messages of a round have the room of the longest. */
    struct passes passes = {least_of(groups->leaders, least_members), .copies = groups->radix > 3 ? 5 : 3};
    for (;; passes.leaders = least_of(2 * passes.leaders, least_members)) {
        passes.pair_records = most_of(members * piece_count(members, passes.leaders), 1);
        passes.distances =
            limit_bytes / (passes.copies * passes.pair_records * (RELAY_HEADER_BYTES + groups->eager));
        if (passes.distances >= groups->nodes || passes.leaders == least_members)
            break;
    }
    passes.distances = most_of(least_of(passes.distances, groups->nodes), 1);
    passes.eager_bytes = relay_eager_bytes(
        groups->eager, passes.copies * passes.pair_records * passes.distances, limit_bytes, groups->ranks);
    /* Few leaders, as beside a node with few ranks, can take more messages than sending every block directly.
     */
    if (passes.distances < groups->nodes &&
        2 * members * piece_count(groups->nodes, passes.distances) > groups->ranks)
        passes.eager_bytes = 0;
    return passes;
}

/* Within a group, `stride` is the number of leaders. Messages are numbered without the rank's own. */
static int other_member(const struct relay *relay, const struct hop *hop, int index, bool sends)
{
    (void)hop, (void)sends;
    return relay_rank(relay, relay->group, index + (index >= relay->member));
}

static int to_leader(const struct relay *relay, const struct hop *hop, int destination)
{
    const int leader = relay_member_of(relay, destination) % hop->stride;
    return leader == relay->member ? RELAY_KEEP : leader - (leader > relay->member);
}

static int follower_or_leader(const struct relay *relay, const struct hop *hop, int index, bool sends)
{
    return relay_rank(relay, relay->group,
                      sends ? relay->member + (index + 1) * hop->stride : relay->member % hop->stride);
}

static int to_follower(const struct relay *relay, const struct hop *hop, int destination)
{
    return relay_member_of(relay, destination) / hop->stride - 1;
}

/* Between groups, `stride` is the digit's weight. */
static int leader_at_distance(const struct relay *relay, const struct hop *hop, int index, bool sends)
{
    const int distance = (index + 1) * hop->stride;
    return relay_rank(relay, sends ? relay->group + distance : relay->group - distance, relay->member);
}

static int by_digit(const struct relay *relay, const struct hop *hop, int destination)
{
    return wrap(relay_group_of(relay, destination) - relay->group, relay->groups) / hop->stride % hop->base -
           1;
}

static int all_at_once(const struct relay *relay, const struct hop *hop, int destination)
{
    (void)relay, (void)hop, (void)destination;
    return 0;
}

static void cross_groups(struct relay *relay, const struct passes *passes, int first, size_t distances)
{
    const size_t radix = (size_t)problem_radix(relay->problem);
    if (first > 0)
        relay_hop(relay, &(struct hop){1, 1, distances * passes->pair_records, leader_at_distance,
                                       all_at_once, .stride = first});
    for (size_t weight = 1; weight < distances; weight *= radix) {
        const int digits = (int)least_of(radix - 1, (distances - 1) / weight);
        const size_t rest = distances % (weight * radix),
                     with_digit_one = distances / (weight * radix) * weight +
                                      least_of(rest - least_of(rest, weight), weight);
        relay_hop(relay, &(struct hop){digits, digits, with_digit_one * passes->pair_records,
                                       leader_at_distance, by_digit, .stride = (int)weight, (int)radix});
    }
}

static void play_pass(struct relay *relay, const struct passes *passes, int first, size_t distances)
{
    const int leaders = (int)passes->leaders, members = relay->members;
    const bool leads = relay->member < leaders;
    const size_t most_members = (size_t)relay->most_members;
    for (int distance = first; distance < first + (int)distances; distance++) {
        const int group = wrap(relay->group + distance, relay->groups);
        for (int member = 0;
             member < (relay->by_nodes ? placement_node_size(relay->problem->placement, group) : 1); member++)
            relay_load(relay, relay_rank(relay, group, member));
    }
    if (members > 1)
        relay_hop(relay, &(struct hop){leaders - leads, leads ? members - 1 : 0,
                                       distances * passes->pair_records / most_members, other_member,
                                       to_leader, .stride = leaders});
    if (leads)
        cross_groups(relay, passes, first, distances);
    if (members > leaders)
        relay_hop(relay, &(struct hop){leads ? (members - 1 - relay->member) / leaders : 0, !leads,
                                       distances * most_members, follower_or_leader, to_follower,
                                       .stride = leaders});
    relay_deliver(relay);
}

static void exchange(struct schedule *schedule, const struct problem *problem, bool by_nodes)
{
    struct relay relay = relay_of(schedule, problem, by_nodes);
    const size_t groups = (size_t)relay.groups, *value = problem->parameters.value;
    const struct scale scale = {groups,
                                (size_t)relay.most_members,
                                (size_t)problem->ranks,
                                .radix = value[PARAMETER_RADIX],
                                .leaders = most_of(value[PARAMETER_LEADERS], 1),
                                value[PARAMETER_EAGER],
                                problem->scratch_limit_bytes};
    const struct passes passes = plan_passes(&scale, by_nodes ? (size_t)problem->placement->least_ppn : 1);
    relay_reserve(&relay, passes.eager_bytes, passes.distances * passes.pair_records);
    for (size_t first = 0; passes.eager_bytes && first < groups; first += passes.distances)
        play_pass(&relay, &passes, (int)first, least_of(passes.distances, groups - first));
    relay_finish(&relay);
}

static struct cost cost_by_nodes(const struct scale *scale)
{
    const struct passes passes = plan_passes(scale, scale->ppn);
    const uint64_t count = piece_count(scale->nodes, passes.distances),
                   record_bytes = RELAY_HEADER_BYTES + scale->bytes;
    struct scale leaders = scale_of_leaders(scale, scale->ppn * scale->ppn * record_bytes);
    leaders.ranks = leaders.nodes = passes.distances;
    struct cost pass = alltoall_bruck_cost(&leaders);
    const uint64_t first_hop_bytes = count > 1 ? passes.distances * leaders.bytes : 0;
    pass = cost_then(pass, (struct cost){count > 1, (count > 1) + scale->ppn - 1, first_hop_bytes,
                                         .far_bytes = first_hop_bytes});
    pass.local_bytes /= passes.leaders;
    struct cost cost = cost_times(pass, passes.eager_bytes ? count : 0);
    if (scale->bytes > passes.eager_bytes)
        cost = cost_then((struct cost){cost.rounds, .messages = cost.messages},
                         relay_direct_cost(scale, exchange_cost));
    cost.scratch_bytes =
        passes.copies * passes.distances * passes.pair_records * (RELAY_HEADER_BYTES + passes.eager_bytes) +
        scale->ranks / 8;
    return cost;
}

static struct cost cost_by_ranks(const struct scale *scale)
{
    const struct scale ranks = scale_of_lone_ranks(scale);
    struct cost cost = cost_by_nodes(&ranks);
    cost.far_bytes = cost.bytes *= scale->ppn;
    return cost;
}

static void generate_by_ranks(struct schedule *schedule, const struct problem *problem)
{
    exchange(schedule, problem, false);
}

static void generate_by_nodes(struct schedule *schedule, const struct problem *problem)
{
    exchange(schedule, problem, true);
}

#define BRUCK                                                                                                \
    "bruck", .parameters = {RADIX(2, 2, 4, 8), RELAY_PARAMETERS}, .needs = NEED_SEVERAL_NODES, RELAY_ENTRY,  \
             .generate = generate_by_ranks, .cost = cost_by_ranks
#define HIERARCHICAL                                                                                         \
    "hierarchical", .parameters = {RADIX(4, 2, 4, 16), LEADERS(1, 1, 4), RELAY_PARAMETERS},                  \
                    .needs = NEED_SEVERAL_NODES | NEED_SHARED_NODES, RELAY_ENTRY,                            \
                    .generate = generate_by_nodes, .cost = cost_by_nodes

const struct algorithm alltoallv_bruck = {COLLECTIVE_ALLTOALLV, BRUCK};
const struct algorithm alltoallv_hierarchical = {COLLECTIVE_ALLTOALLV, HIERARCHICAL};
