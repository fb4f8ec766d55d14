#include "algos/placement.h"

#include <stdlib.h>

struct slot {
    int switch_key, node, rank;
};

static int compare_slots(const void *left, const void *right)
{
    const struct slot *a = left, *b = right;
    if (a->switch_key != b->switch_key)
        return a->switch_key < b->switch_key ? -1 : 1;
    return a->node != b->node ? a->node - b->node : a->rank - b->rank;
}

static struct placement *allocate(int ranks)
{
    const size_t length = (size_t)ranks + 1;
    struct placement *placement = calloc(1, sizeof *placement + 6 * length * sizeof(int));
    if (!placement)
        return NULL;
    placement->ranks = placement->least_ppn = ranks;
    placement->in_rank_order = true;
    placement->rank_at = (int *)(placement + 1);
    placement->position_of = placement->rank_at + length;
    placement->node_of = placement->position_of + length;
    placement->node_start = placement->node_of + length;
    placement->switch_of = placement->node_start + length;
    placement->switch_start = placement->switch_of + length;
    placement->leaders = placement;
    return placement;
}

static struct placement *from_sorted_slots(const struct slot *slots, int ranks)
{
    struct placement *placement = allocate(ranks);
    if (!placement)
        return NULL;
    for (int position = 0; position < ranks; position++) {
        const struct slot *slot = &slots[position];
        if (position == 0 || slot->switch_key != slot[-1].switch_key)
            placement->switch_start[placement->switches++] = placement->nodes;
        if (position == 0 || slot->node != slot[-1].node) {
            placement->switch_of[placement->nodes] = placement->switches - 1;
            placement->node_start[placement->nodes++] = position;
        }
        placement->rank_at[position] = slot->rank;
        placement->position_of[slot->rank] = position;
        placement->node_of[slot->rank] = placement->nodes - 1;
        placement->in_rank_order &= slot->rank == position;
    }
    placement->node_start[placement->nodes] = ranks;
    placement->switch_start[placement->switches] = placement->nodes;
    for (int node = 0; node < placement->nodes; node++) {
        const int size = placement_node_size(placement, node);
        placement->least_ppn = size < placement->least_ppn ? size : placement->least_ppn;
        placement->most_ppn = size > placement->most_ppn ? size : placement->most_ppn;
    }
    return placement;
}

/* Overwrites `slots`. */
static struct placement *with_leaders(struct placement *placement, struct slot *slots)
{
    if (!placement || (placement->most_ppn == 1 && placement->in_rank_order))
        return placement;
    for (int node = 0; node < placement->nodes; node++)
        slots[node] = (struct slot){placement->switch_of[node], node, node};
    placement->leaders = from_sorted_slots(slots, placement->nodes);
    if (placement->leaders)
        return placement;
    free(placement);
    return NULL;
}

/* Frees `slots`. */
static struct placement *from_slots(struct slot *slots, int ranks)
{
    qsort(slots, (size_t)ranks, sizeof *slots, compare_slots);
    struct placement *placement = with_leaders(from_sorted_slots(slots, ranks), slots);
    free(slots);
    return placement;
}

struct placement *placement_create(int ranks, const int *node_of, const int *switch_key)
{
    struct slot *slots = calloc((size_t)ranks, sizeof *slots);
    if (!slots)
        return NULL;
    for (int rank = 0; rank < ranks; rank++)
        slots[rank] = (struct slot){switch_key ? switch_key[node_of[rank]] : 0, node_of[rank], rank};
    return from_slots(slots, ranks);
}

void placement_destroy(struct placement *placement)
{
    if (placement && placement->leaders != placement)
        free(placement->leaders);
    free(placement);
}
