/* Turns one side of a call into the plain bytes that algorithms work on. A layout is local, so it never
 * changes what goes on the wire: what is not dense is packed. */
#pragma once

#include "algos/call.h"
#include "mpi/arguments.h"
#include "runtime/communicator.h"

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

/* For a dense varying side: fills `blocks`, and returns the address that their offsets count from. */
ALWAYS_INLINE char *typed_buffer_dense_blocks(const struct typed_buffer *buffer, bool large, int ranks,
                                              struct block *blocks)
{
    const size_t element_bytes = buffer->type.bytes;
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
    return (char *)((uintptr_t)buffer->side.address + (uintptr_t)lowest * element_bytes);
}

/* Runs `call`, whose dense sides are filled in, with the others packed before and unpacked after. `unpack` is
 * false where the output is the caller's own input. Returns an MPI error code. */
int typed_buffer_run_packed(struct communicator *state, const struct method *method, struct call *call,
                            const struct typed_buffer *input, const struct typed_buffer *output, bool large,
                            bool unpack);
