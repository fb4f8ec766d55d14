#include "algos/patterns/fixed_tree.h"

#include "algos/patterns/node.h"
#include "algos/patterns/phases.h"

enum { REDUCE_CHUNK_BYTES = 256 * KIB, LONGEST_DOUBLED_BYTES = 8 * KIB };

/* The ranks of each node if they form the tree's lowest subtrees, and otherwise 1. */
static int subtree_ranks(const struct problem *problem)
{
    const struct placement *placement = problem->placement;
    if (placement->nodes == 1 || !placement->in_rank_order)
        return 1;
    const int ppn = placement->most_ppn;
    return (ppn & (ppn - 1)) == 0 &&
                   placement->node_start[placement->nodes - 1] == (placement->nodes - 1) * ppn
               ? ppn
               : 1;
}

/* The rank that collects the block of `size` ranks that `rank` is in: the root if it is there. */
static int collector(const struct problem *problem, int rank, int size)
{
    return (problem->root & -size) == (rank & -size) ? problem->root : rank & -size;
}

static void combine(struct schedule *schedule, struct span target, struct span own, struct span theirs,
                    bool own_is_left)
{
    schedule_reduce(schedule, target, own_is_left ? own : theirs, own_is_left ? theirs : own);
}

static void reduce_chunk(struct schedule *schedule, const struct problem *problem, struct span own,
                         struct span result, struct span theirs)
{
    const int rank = problem->rank;
    int size = subtree_ranks(problem);
    if (size > 1) {
        schedule_node_phase(schedule, COLLECTIVE_REDUCE, collector(problem, rank, size) % size, result, own);
        own = result;
    }
    for (; size < problem->ranks && collector(problem, rank, size) == rank; size *= 2) {
        if (((rank ^ size) & -size) >= problem->ranks)
            continue;
        const int peer = collector(problem, rank ^ size, size);
        if (collector(problem, rank, 2 * size) == rank) {
            schedule_receive(schedule, peer, theirs);
            schedule_wait(schedule);
            combine(schedule, result, own, theirs, rank < peer);
            own = result;
        } else {
            schedule_send(schedule, peer, own);
            schedule_wait(schedule);
        }
    }
    if (problem->ranks == 1)
        schedule_copy(schedule, result, own);
}

void fixed_tree_reduce(struct schedule *schedule, const struct problem *problem)
{
    const struct span input = problem->input.whole;
    const size_t chunk_bytes =
        least_of(input.bytes, whole_elements(REDUCE_CHUNK_BYTES, problem->element_bytes));
    const struct span theirs = schedule_scratch(schedule, chunk_bytes),
                      partial = schedule_scratch(schedule, chunk_bytes);
    for (size_t chunk = 0; chunk < piece_count(input.bytes, chunk_bytes); chunk++) {
        const struct span own = span_piece(input, chunk_bytes, chunk);
        const struct span result = problem->rank == problem->root
                                       ? span_piece(problem->output.whole, chunk_bytes, chunk)
                                       : span_slice(partial, 0, own.bytes);
        reduce_chunk(schedule, problem, own, result, span_slice(theirs, 0, own.bytes));
    }
}

void fixed_tree_bcast(struct schedule *schedule, const struct problem *problem)
{
    const int rank = problem->rank;
    int size = 1;
    while (2 * size < problem->ranks)
        size *= 2;
    for (; size > 0; size /= 2) {
        if (collector(problem, rank, size) != rank || ((rank ^ size) & -size) >= problem->ranks)
            continue;
        (collector(problem, rank, 2 * size) == rank ? schedule_send : schedule_receive)(
            schedule, collector(problem, rank ^ size, size), problem->output.whole);
        schedule_wait(schedule);
    }
}

static int power_of_two_within(int count)
{
    return 1 << (31 - __builtin_clz((unsigned)count));
}

/* What `rank` keeps of `vector` once a block of `size` ranks has shared it out by halving. */
static struct span share_of(const struct problem *problem, struct span vector, int rank, int size)
{
    for (int distance = 1; distance < size; distance *= 2) {
        const struct buffer halves = buffer_split(vector, problem->element_bytes, 2);
        vector = buffer_block(&halves, (rank & distance) != 0);
    }
    return vector;
}

/* Leaves the first power of two of the ranks with a finished share each. Two full blocks halve their shares.
 * A block that is short of ranks hands its shares to the full one on its left. */
static void halve(struct schedule *schedule, const struct problem *problem)
{
    const int rank = problem->rank;
    const struct span result = problem->output.whole;
    const bool is_even = problem->ranks == power_of_two_within(problem->ranks);
    const struct span room =
        schedule_scratch(schedule, is_even ? share_of(problem, result, 0, 2).bytes : result.bytes);
    struct span own = problem->input.whole;
    for (int size = 1; size < problem->ranks; size *= 2) {
        const int right = (rank & -(2 * size)) + size, right_ranks = problem->ranks - right;
        if (right_ranks <= 0)
            continue;
        if (right_ranks < size && rank >= right) {
            const int holders = power_of_two_within(right_ranks);
            for (int peer = rank - size; peer < right; peer += holders) {
                schedule_send(schedule, peer, share_of(problem, own, peer, size));
                schedule_wait_leaving(schedule, RADIX_LIMIT);
            }
            schedule_wait(schedule);
            return;
        }
        const bool halves = right_ranks >= size;
        const int peer = halves ? rank ^ size : right + rank % power_of_two_within(right_ranks),
                  shared_by = halves ? 2 * size : size;
        const struct span kept = share_of(problem, result, rank, shared_by),
                          theirs = span_slice(room, 0, kept.bytes);
        schedule_exchange(schedule, peer, halves ? share_of(problem, own, peer, shared_by) : (struct span){0},
                          peer, theirs);
        combine(schedule, kept, share_of(problem, own, rank, shared_by), theirs, rank < peer);
        own = result;
    }
}

static void halve_and_double(struct schedule *schedule, const struct problem *problem)
{
    const int rank = problem->rank, holders = power_of_two_within(problem->ranks);
    const struct span result = problem->output.whole;
    halve(schedule, problem);
    for (int size = holders / 2; rank < holders && size > 0; size /= 2)
        schedule_exchange(schedule, rank ^ size, share_of(problem, result, rank, 2 * size), rank ^ size,
                          share_of(problem, result, rank ^ size, 2 * size));
    if (rank >= holders)
        schedule_receive(schedule, rank - holders, result);
    else if (rank + holders < problem->ranks)
        schedule_send(schedule, rank + holders, result);
    schedule_wait(schedule);
}

/* On a power of two of ranks, recursive doubling is the fixed tree. */
static void allreduce_by_messages(struct schedule *schedule, const struct problem *problem)
{
    if (problem->ranks == 1 || (problem->ranks == power_of_two_within(problem->ranks) &&
                                problem->output.whole.bytes <= LONGEST_DOUBLED_BYTES))
        allreduce_recursive_doubling_generate(schedule, problem);
    else
        halve_and_double(schedule, problem);
}

void fixed_tree_allreduce(struct schedule *schedule, const struct problem *problem)
{
    const int ppn = subtree_ranks(problem);
    if (ppn == 1) {
        allreduce_by_messages(schedule, problem);
        return;
    }
    const struct span result = problem->output.whole;
    struct problem leaders = *problem;
    leaders.input.whole = result;
    schedule_node_phase(schedule, COLLECTIVE_REDUCE, 0, result, problem->input.whole);
    if (problem->rank % ppn == 0)
        schedule_leader_phase(schedule, allreduce_by_messages, &leaders, 0);
    schedule_node_phase(schedule, COLLECTIVE_BCAST, 0, result, result);
}

static struct cost reduce_by_messages_cost(const struct scale *scale)
{
    const uint64_t chunk = least_of(scale->bytes, REDUCE_CHUNK_BYTES),
                   chunks = piece_count(scale->bytes, chunk), steps = cost_rounds(scale->ranks, 2);
    return (struct cost){chunks * steps, chunks * steps, cost_rounds(scale->nodes, 2) * scale->bytes,
                         .local_bytes = steps * scale->bytes, 2 * chunk};
}

/* A block that is short of ranks sends a share to each of several in the next larger one. */
static struct cost allreduce_by_messages_cost(const struct scale *scale)
{
    if (!cost_folds(scale->ranks))
        return (scale->bytes <= LONGEST_DOUBLED_BYTES ? allreduce_recursive_doubling_cost
                                                      : allreduce_rabenseifner_cost)(scale);
    uint64_t shares = 0;
    for (uint64_t blocks = scale->ranks, larger; (larger = blocks & (blocks - 1)); blocks = larger)
        shares = most_of(shares, (larger & -larger) / (blocks & -blocks));
    return cost_then(allreduce_rabenseifner_cost(scale),
                     (struct cost){shares / RADIX_LIMIT, .messages = least_of(shares, scale->bytes)});
}

static struct cost by_subtrees(const struct scale *scale, cost_function *by_messages)
{
    return scale->nodes == 1 || scale->ppn == 1 || cost_folds(scale->ppn)
               ? by_messages(scale)
               : node_hierarchy_cost(scale, by_messages, scale->bytes);
}

struct cost fixed_tree_reduce_cost(const struct scale *scale)
{
    return by_subtrees(scale, reduce_by_messages_cost);
}

struct cost fixed_tree_allreduce_cost(const struct scale *scale)
{
    return by_subtrees(scale, allreduce_by_messages_cost);
}
