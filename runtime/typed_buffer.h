/* One side of a call, with its datatype looked up. */
#pragma once

#include "algos/call.h"
#include "mpi/arguments.h"
#include "mpi/predefined.h"

/* A side with MPI_IN_PLACE resolved and its type looked up. */
struct typed_buffer {
    enum buffer_form form; /* BUFFER_NONE where this rank does not use it */
    struct side side;
    struct datatype type;
};

ALWAYS_INLINE MPI_Count typed_buffer_count(const struct typed_buffer *buffer, bool large, int rank)
{
    return buffer->form == BUFFER_VARYING ? side_count(&buffer->side, large, rank) : buffer->side.count;
}

/* Where a rank's block starts. Not for reduce_scatter's input, which has no displacements. */
ALWAYS_INLINE char *typed_buffer_address(const struct typed_buffer *buffer, bool large, int rank)
{
    const MPI_Aint elements = buffer->form == BUFFER_VARYING ? side_displacement(&buffer->side, large, rank)
                                                             : rank * (MPI_Aint)buffer->side.count;
    /* The address may be MPI_BOTTOM, which is null. */
    return (char *)((uintptr_t)buffer->side.address + (uintptr_t)(elements * buffer->type.extent));
}

/* For a varying side: fills `blocks`, in packed bytes, and returns the address of the element that their
 * offsets count from. */
ALWAYS_INLINE char *typed_buffer_blocks(const struct typed_buffer *buffer, bool large, int ranks,
                                        struct block *blocks)
{
    const size_t element_bytes = buffer->type.layout.bytes;
    MPI_Aint lowest = 0, next = 0;
    bool any = false;
    for (int rank = 0; buffer->side.displacements && rank < ranks; rank++)
        if (side_count(&buffer->side, large, rank) &&
            (!any || side_displacement(&buffer->side, large, rank) < lowest)) {
            lowest = side_displacement(&buffer->side, large, rank);
            any = true;
        }
    for (int rank = 0; rank < ranks; rank++) {
        const MPI_Count count = side_count(&buffer->side, large, rank);
        if (buffer->side.displacements)
            next = count ? side_displacement(&buffer->side, large, rank) - lowest : 0;
        blocks[rank] = (struct block){(size_t)next * element_bytes, (size_t)count * element_bytes};
        next += (MPI_Aint)count;
    }
    return (char *)((uintptr_t)buffer->side.address + (uintptr_t)(lowest * buffer->type.extent));
}

/* The length of this rank's own block. */
ALWAYS_INLINE size_t typed_buffer_own_bytes(const struct typed_buffer *buffer, bool large, int rank)
{
    return (size_t)typed_buffer_count(buffer, large, rank) * buffer->type.layout.bytes;
}

/* Returns where algorithms are to see a side whose first element is at `base`. If that is a virtual address,
 * `views` has a reference to the layout, since the type may be freed while the call runs. */
static inline char *typed_buffer_open(const struct typed_buffer *buffer, const char *base,
                                      enum view_side side, struct views *views)
{
    const struct layout element = buffer->type.layout;
    if (buffer->type.dense)
        return (char *)base;
    if (!element.node && (buffer->type.extent == (MPI_Aint)element.bytes ||
                          (buffer->form == BUFFER_ONE && buffer->side.count == 1)))
        return (char *)((uintptr_t)base + (uintptr_t)element.offset);
    views->of[side] = (struct typed_array){(char *)base, layout_retain(element), buffer->type.extent};
    return view_address(side);
}
