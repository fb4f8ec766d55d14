#include "algos/placement.h"

#include <stdlib.h>

/* A node, under the number that the caller gave it. */
struct slot {
    int switch_key, node, size;
};

static int compare_slots(const void *left, const void *right)
{
    const struct slot *a = left, *b = right;
    if (a->switch_key != b->switch_key)
        return a->switch_key < b->switch_key ? -1 : 1;
    return a->node - b->node;
}

/* Fills in all that is per node, and leaves room for `listed_ranks` in the tables per rank. */
static struct placement *line_up(const struct slot *slots, int nodes, int listed_ranks)
{
    const size_t length = (size_t)nodes + 1;
    struct placement *placement =
        calloc(1, sizeof *placement + (5 * length + 3 * (size_t)listed_ranks) * sizeof(int));
    if (!placement)
        return NULL;
    *placement = (struct placement){
        .nodes = nodes, .least_ppn = slots->size, .in_rank_order = true, .leaders = placement};
    placement->node_start = (int *)(placement + 1);
    placement->switch_of = placement->node_start + length;
    placement->switch_start = placement->switch_of + length;
    placement->node_of_run = placement->switch_start + length;
    placement->run_of_node = placement->node_of_run + length;
    for (int node = 0; node < nodes; node++) {
        const struct slot *slot = &slots[node];
        if (node == 0 || slot->switch_key != slot[-1].switch_key)
            placement->switch_start[placement->switches++] = node;
        placement->switch_of[node] = placement->switches - 1;
        placement->node_start[node + 1] = placement->ranks += slot->size;
        placement->node_of_run[slot->node] = node;
        placement->run_of_node[node] = slot->node;
        placement->in_rank_order &= slot->node == node;
        placement->least_ppn = slot->size < placement->least_ppn ? slot->size : placement->least_ppn;
        placement->most_ppn = slot->size > placement->most_ppn ? slot->size : placement->most_ppn;
    }
    placement->switch_start[placement->switches] = nodes;
    return placement;
}

/* Counts the sizes of `slots` down to zero. */
static void list_ranks(struct placement *placement, struct slot *slots, const int *node_of)
{
    placement->rank_at = placement->run_of_node + placement->nodes + 1;
    placement->position_of = placement->rank_at + placement->ranks;
    placement->node_of = placement->position_of + placement->ranks;
    placement->in_rank_order = true;
    for (int rank = 0; rank < placement->ranks; rank++) {
        const int node = placement->node_of_run[node_of[rank]];
        const int position = placement->node_start[node + 1] - slots[node].size--;
        placement->rank_at[position] = rank;
        placement->position_of[rank] = position;
        placement->node_of[rank] = node;
        placement->in_rank_order &= position == rank;
    }
}

/* Overwrites `slots`. */
static struct placement *with_leaders(struct placement *placement, struct slot *slots)
{
    if (!placement || (placement->most_ppn == 1 && placement->in_rank_order))
        return placement;
    for (int node = 0; node < placement->nodes; node++)
        slots[node] = (struct slot){placement->switch_of[node], node, 1};
    placement->leaders = line_up(slots, placement->nodes, 0);
    if (placement->leaders)
        return placement;
    free(placement);
    return NULL;
}

struct placement *placement_create(int ranks, const int *node_of, const int *switch_key)
{
    int nodes = 1;
    for (int rank = 0; rank < ranks; rank++)
        nodes = node_of[rank] < nodes ? nodes : node_of[rank] + 1;
    struct slot *slots = calloc((size_t)nodes, sizeof *slots);
    if (!slots)
        return NULL;
    for (int rank = 0; rank < ranks; rank++)
        slots[node_of[rank]] = (struct slot){switch_key ? switch_key[node_of[rank]] : 0, node_of[rank],
                                             slots[node_of[rank]].size + 1};
    const int ppn = slots->size;
    bool is_in_runs = ppn > 0;
    for (int rank = 0; is_in_runs && rank < ranks; rank++)
        is_in_runs = node_of[rank] == rank / ppn;
    qsort(slots, (size_t)nodes, sizeof *slots, compare_slots);
    is_in_runs = is_in_runs && (ranks % ppn == 0 || slots[nodes - 1].node == nodes - 1);

    struct placement *placement = line_up(slots, nodes, is_in_runs ? 0 : ranks);
    if (placement && !is_in_runs)
        list_ranks(placement, slots, node_of);
    placement = with_leaders(placement, slots);
    free(slots);
    return placement;
}

struct placement *placement_create_regular(int ranks, int ppn)
{
    const int nodes = (ranks - 1) / ppn + 1;
    struct slot *slots = calloc((size_t)nodes, sizeof *slots);
    if (!slots)
        return NULL;
    for (int node = 0; node < nodes; node++)
        slots[node] = (struct slot){0, node, node + 1 < nodes ? ppn : ranks - node * ppn};
    struct placement *placement = with_leaders(line_up(slots, nodes, 0), slots);
    free(slots);
    return placement;
}

/* One rank for each run of ranks, numbered as the runs are. */
static struct placement *line_up_runs(const struct placement *real)
{
    struct slot *slots = calloc((size_t)real->nodes, sizeof *slots);
    if (!slots)
        return NULL;
    for (int node = 0; node < real->nodes; node++)
        slots[node] = (struct slot){real->switch_of[node], real->run_of_node[node], 1};
    struct placement *runs = line_up(slots, real->nodes, 0);
    free(slots);
    return runs;
}

struct placement *placement_create_in_rank_order(const struct placement *real)
{
    struct placement *placement = placement_create_regular(real->ranks, real->most_ppn);
    if (!placement)
        return NULL;
    placement->cabled = real;
    if (placement->leaders == placement || !placement_is_in_runs(real) ||
        (placement->leaders->cabled = line_up_runs(real)))
        return placement;
    placement_destroy(placement);
    return NULL;
}

void placement_destroy(struct placement *placement)
{
    if (placement && placement->leaders != placement) {
        free((void *)placement->leaders->cabled);
        free(placement->leaders);
    }
    free(placement);
}
