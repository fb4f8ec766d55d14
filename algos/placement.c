#include "algos/placement.h"

#include <stdlib.h>

struct seat {
    int switch_key, node, rank;
};

static int compare_seats(const void *left, const void *right)
{
    const struct seat *a = left, *b = right;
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

static struct placement *from_sorted_seats(const struct seat *seats, int ranks)
{
    struct placement *placement = allocate(ranks);
    if (!placement)
        return NULL;
    for (int position = 0; position < ranks; position++) {
        const struct seat *seat = &seats[position];
        if (position == 0 || seat->switch_key != seat[-1].switch_key)
            placement->switch_start[placement->switches++] = placement->nodes;
        if (position == 0 || seat->node != seat[-1].node) {
            placement->switch_of[placement->nodes] = placement->switches - 1;
            placement->node_start[placement->nodes++] = position;
        }
        placement->rank_at[position] = seat->rank;
        placement->position_of[seat->rank] = position;
        placement->node_of[seat->rank] = placement->nodes - 1;
        placement->in_rank_order &= seat->rank == position;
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

/* Overwrites `seats`. */
static struct placement *with_leaders(struct placement *placement, struct seat *seats)
{
    if (!placement || (placement->most_ppn == 1 && placement->in_rank_order))
        return placement;
    for (int node = 0; node < placement->nodes; node++)
        seats[node] = (struct seat){placement->switch_of[node], node, node};
    placement->leaders = from_sorted_seats(seats, placement->nodes);
    if (placement->leaders)
        return placement;
    free(placement);
    return NULL;
}

/* Frees `seats`. */
static struct placement *from_seats(struct seat *seats, int ranks)
{
    qsort(seats, (size_t)ranks, sizeof *seats, compare_seats);
    struct placement *placement = with_leaders(from_sorted_seats(seats, ranks), seats);
    free(seats);
    return placement;
}

struct placement *placement_create(int ranks, const int *node_of, const int *switch_key)
{
    struct seat *seats = calloc((size_t)ranks, sizeof *seats);
    if (!seats)
        return NULL;
    for (int rank = 0; rank < ranks; rank++)
        seats[rank] = (struct seat){switch_key ? switch_key[node_of[rank]] : 0, node_of[rank], rank};
    return from_seats(seats, ranks);
}

struct placement *placement_create_regular(struct shape shape, int nodes_per_switch)
{
    const int ranks = shape.nodes * shape.ppn;
    struct seat *seats = calloc((size_t)ranks, sizeof *seats);
    if (!seats)
        return NULL;
    for (int rank = 0; rank < ranks; rank++)
        seats[rank] = (struct seat){rank / shape.ppn / nodes_per_switch, rank / shape.ppn, rank};
    return from_seats(seats, ranks);
}

void placement_destroy(struct placement *placement)
{
    if (placement && placement->leaders != placement)
        free(placement->leaders);
    free(placement);
}
