#include "runtime/typed_buffer.h"

#include "mpi/long_type.h"

#include <limits.h>

enum { PIECE_BYTES = 1 << 30, PACKING_TAG = 32766 };

struct packer {
    const struct team *team;
    const struct typed_buffer *buffer;
    bool large, packing;
};

/* MPI_Pack cannot count one element this long, but a message to oneself can carry it. */
static int convert_long_element(const struct packer *packer, char *typed, char *packed, size_t bytes)
{
    MPI_Datatype type = packer->buffer->type.handle, packed_type;
    const int self = packer->team->group.rank;
    int status = long_type_create(bytes, mpi.PACKED, &packed_type);
    if (status != MPI_SUCCESS)
        return status;
    if (packer->packing)
        status = mpi.Sendrecv(typed, 1, type, self, PACKING_TAG, packed, 1, packed_type, self, PACKING_TAG,
                              packer->team->group.communicator, MPI_STATUS_IGNORE);
    else
        status = mpi.Sendrecv(packed, 1, packed_type, self, PACKING_TAG, typed, 1, type, self, PACKING_TAG,
                              packer->team->group.communicator, MPI_STATUS_IGNORE);
    mpi.Type_free(&packed_type);
    return status;
}

/* Some MPIs refuse MPI_BOTTOM in MPI_Pack, so the same bytes are described from another address. */
static int rebase(MPI_Datatype *type, int *count, const char *base)
{
    MPI_Datatype old = *type;
    const int status = mpi.Type_create_struct(1, count, (MPI_Aint[]){-(MPI_Aint)base}, &old, type);
    *count = 1;
    return status == MPI_SUCCESS ? mpi.Type_commit(type) : status;
}

static int convert_piece(const struct packer *packer, char *typed, int count, char *packed, size_t bytes)
{
    if (bytes > INT_MAX)
        return convert_long_element(packer, typed, packed, bytes);
    MPI_Datatype type = packer->buffer->type.handle;
    char *base = typed ? typed : packed;
    int position = 0, status = typed ? MPI_SUCCESS : rebase(&type, &count, base);
    if (status != MPI_SUCCESS)
        return status;
    if (packer->packing)
        status = mpi.Pack(base, count, type, packed, (int)bytes, &position, packer->team->group.communicator);
    else
        status =
            mpi.Unpack(packed, (int)bytes, &position, base, count, type, packer->team->group.communicator);
    if (!typed)
        mpi.Type_free(&type);
    return status;
}

static int convert(const struct packer *packer, char *typed, size_t count, char *packed)
{
    const struct datatype *type = &packer->buffer->type;
    const size_t most = type->bytes && type->bytes < PIECE_BYTES ? PIECE_BYTES / type->bytes : 1;
    int status = MPI_SUCCESS;
    for (size_t done = 0; type->bytes && done < count && status == MPI_SUCCESS; done += most) {
        const size_t piece = count - done < most ? count - done : most;
        status = convert_piece(packer, (char *)((uintptr_t)typed + done * (uintptr_t)type->extent),
                               (int)piece, packed + done * type->bytes, piece * type->bytes);
    }
    return status;
}

static size_t fixed_count(const struct typed_buffer *buffer, int ranks)
{
    return (size_t)buffer->side.count * (buffer->form == BUFFER_EACH ? (size_t)ranks : 1);
}

static int convert_side(const struct packer *packer, char *packed, const struct block *blocks)
{
    const struct typed_buffer *buffer = packer->buffer;
    if (buffer->form != BUFFER_VARYING)
        return convert(packer, buffer->side.address, fixed_count(buffer, packer->team->group.ranks), packed);
    int status = MPI_SUCCESS;
    for (int rank = 0; rank < packer->team->group.ranks && status == MPI_SUCCESS; rank++)
        status =
            convert(packer, typed_buffer_address(buffer, packer->large, rank),
                    (size_t)typed_buffer_count(buffer, packer->large, rank), packed + blocks[rank].offset);
    return status;
}

static bool needs_packing(const struct typed_buffer *buffer)
{
    return buffer->form != BUFFER_NONE && !buffer->type.dense;
}

/* The length of a side once packed; a varying side's blocks then follow one another. */
static size_t plan_side(const struct typed_buffer *buffer, bool large, int ranks, struct block *blocks)
{
    if (!needs_packing(buffer))
        return 0;
    if (buffer->form != BUFFER_VARYING)
        return fixed_count(buffer, ranks) * buffer->type.bytes;
    size_t offset = 0;
    for (int rank = 0; rank < ranks; offset += blocks[rank++].bytes)
        blocks[rank] =
            (struct block){offset, (size_t)typed_buffer_count(buffer, large, rank) * buffer->type.bytes};
    return offset;
}

int typed_buffer_run_packed(struct communicator *state, const struct method *method, struct call *call,
                            const struct typed_buffer *input, const struct typed_buffer *output, bool large,
                            bool unpack)
{
    struct team *team = state->team;
    struct block *input_blocks = state->blocks, *output_blocks = state->blocks + team->group.ranks;
    const size_t input_bytes = plan_side(input, large, team->group.ranks, input_blocks);
    const size_t output_bytes = plan_side(output, large, team->group.ranks, output_blocks);
    const size_t output_offset = method->algorithm->collective == COLLECTIVE_BCAST ? 0 : input_bytes + 1;
    char *packed = scratch_reserve(&state->packed, output_offset + output_bytes);
    if (!packed)
        return MPI_ERR_NO_MEM;
    int status = MPI_SUCCESS;
    if (needs_packing(input)) {
        call->input = packed;
        status = convert_side(&(struct packer){team, input, large, true}, packed, input_blocks);
    }
    if (needs_packing(output))
        call->output = packed + output_offset;
    if (method->algorithm->collective == COLLECTIVE_BCAST)
        call->input = call->output;
    if (status == MPI_SUCCESS)
        status = team_run(team, method, call);
    if (status == MPI_SUCCESS && unpack && needs_packing(output))
        status = convert_side(&(struct packer){team, output, large, false}, call->output, output_blocks);
    scratch_settle(&state->packed, team->memory_cap_bytes);
    return status;
}
