#include "job/shape.h"

#include "job/ranks.h"

#include <stdlib.h>
#include <string.h>

struct seating seating_create(MPI_Comm world)
{
    struct seating seating = {.world = world, .rank = ranks_own(world), .ranks = ranks_count(world)};
    MPI_Comm node;
    PMPI_Comm_split_type(world, MPI_COMM_TYPE_SHARED, seating.rank, MPI_INFO_NULL, &node);
    seating.local_index = ranks_own(node);
    const int leads = seating.local_index == 0;
    PMPI_Scan(&leads, &seating.node, 1, MPI_INT, MPI_SUM, world);
    seating.node--;
    PMPI_Bcast(&seating.node, 1, MPI_INT, 0, node);
    PMPI_Comm_free(&node);

    PMPI_Allreduce(&leads, &seating.shape.nodes, 1, MPI_INT, MPI_SUM, world);
    seating.ranks_on = ranks_allocate((size_t)seating.shape.nodes, sizeof *seating.ranks_on);
    seating.ranks_on[seating.node] = 1;
    PMPI_Allreduce(MPI_IN_PLACE, seating.ranks_on, seating.shape.nodes, MPI_INT, MPI_SUM, world);
    seating.shape = seating_clamp(&seating, (struct shape){seating.shape.nodes, seating.ranks});
    return seating;
}

struct seating seating_imagine(struct shape shape)
{
    struct seating seating = {.world = MPI_COMM_NULL,
                              .ranks = shape.nodes * shape.ppn,
                              .shape = shape,
                              .ranks_on = ranks_allocate((size_t)shape.nodes, sizeof(int))};
    for (int node = 0; node < shape.nodes; node++)
        seating.ranks_on[node] = shape.ppn;
    return seating;
}

void seating_destroy(struct seating *seating)
{
    free(seating->ranks_on);
}

struct shape seating_clamp(const struct seating *seating, struct shape shape)
{
    struct shape held = {shape.nodes < seating->shape.nodes ? shape.nodes : seating->shape.nodes, 1};
    for (int node = 0; node < held.nodes; node++)
        if (seating->ranks_on[node] > held.ppn)
            held.ppn = seating->ranks_on[node] < shape.ppn ? seating->ranks_on[node] : shape.ppn;
    return held;
}

MPI_Comm seating_select(const struct seating *seating, struct shape shape)
{
    MPI_Comm selected;
    const bool inside = seating->node < shape.nodes && seating->local_index < shape.ppn;
    PMPI_Comm_split(seating->world, inside ? 0 : MPI_UNDEFINED, seating->rank, &selected);
    return selected;
}

void seating_share_text(const struct seating *seating, char **text)
{
    int bytes = seating->rank == 0 && *text ? (int)strlen(*text) + 1 : 0;
    PMPI_Bcast(&bytes, 1, MPI_INT, 0, seating->world);
    if (seating->rank != 0)
        *text = bytes ? ranks_allocate((size_t)bytes, 1) : NULL;
    if (bytes)
        PMPI_Bcast(*text, bytes, MPI_CHAR, 0, seating->world);
}

bool seating_share_fabric(const struct seating *seating, char **text, const char *name,
                          struct fabric **fabric, struct error *error)
{
    seating_share_text(seating, text);
    return !*text ||
           ranks_agree(seating->world, fabric_parse(*text, strlen(*text), name, fabric, error), error);
}
