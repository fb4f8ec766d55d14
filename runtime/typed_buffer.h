/* Turns one side of a call into the plain bytes that algorithms work on. A layout is local, so it never
 * changes what goes on the wire: what is not dense is packed. */
#pragma once

#include "algos/call.h"
#include "mpi/arguments.h"
#include "runtime/communicator.h"

/* A side with MPI_IN_PLACE resolved and its type looked up. */
struct layout {
    enum buffer_form form; /* BUFFER_NONE where this rank does not use it */
    struct side side;
    struct datatype type;
};

ALWAYS_INLINE MPI_Count layout_count(const struct layout *layout, bool large, int rank)
{
    return layout->form == BUFFER_VARYING ? side_count(&layout->side, large, rank) : layout->side.count;
}

/* Where a rank's block starts. Not for reduce_scatter's input, which has no displacements. */
ALWAYS_INLINE char *layout_address(const struct layout *layout, bool large, int rank)
{
    const MPI_Aint elements = layout->form == BUFFER_VARYING ? side_displacement(&layout->side, large, rank)
                                                             : rank * (MPI_Aint)layout->side.count;
    /* The address may be MPI_BOTTOM, which is null. */
    return (char *)((uintptr_t)layout->side.address + (uintptr_t)(elements * layout->type.extent));
}

/* For a dense varying side: fills `blocks`, and returns the address that their offsets count from. */
ALWAYS_INLINE char *layout_dense_blocks(const struct layout *layout, bool large, int ranks,
                                        struct block *blocks)
{
    const size_t element_bytes = layout->type.bytes;
    MPI_Aint lowest = 0, next = 0;
    bool any = false;
    for (int rank = 0; layout->side.displacements && rank < ranks; rank++)
        if (side_count(&layout->side, large, rank) &&
            (!any || side_displacement(&layout->side, large, rank) < lowest)) {
            lowest = side_displacement(&layout->side, large, rank);
            any = true;
        }
    for (int rank = 0; rank < ranks; rank++) {
        const MPI_Count count = side_count(&layout->side, large, rank);
        if (layout->side.displacements)
            next = count ? side_displacement(&layout->side, large, rank) - lowest : 0;
        blocks[rank] = (struct block){(size_t)next * element_bytes, (size_t)count * element_bytes};
        next += (MPI_Aint)count;
    }
    return (char *)((uintptr_t)layout->side.address + (uintptr_t)lowest * element_bytes);
}

/* Runs `call`, whose dense sides are filled in, with the others packed before and unpacked after. `unpack` is
 * false where the output is the caller's own input. Returns an MPI error code. */
int layout_run_packed(struct communicator *state, const struct method *method, struct call *call,
                      const struct layout *input, const struct layout *output, bool large, bool unpack);
