#include "mpi/user_operation.h"

#include "algos/shm/copy.h"
#include "base/extremes.h"

#include <stdlib.h>

enum {
    PIECE_BYTES = 8 << 10, /* stays in the first-level cache between the copy and the arithmetic */
    ALIGNMENT_BYTES = 64,
};

/* Where some elements lie around their buffer's address, which stays aligned. */
struct span_of_elements {
    MPI_Count low;
    size_t bytes;
};

static struct span_of_elements span_of(const struct datatype *type, size_t count)
{
    MPI_Count low = 0, true_extent = (MPI_Count)type->layout.bytes;
    if (!type->dense)
        mpi.Type_get_true_extent_x(type->handle, &low, &true_extent);
    const MPI_Count last = (MPI_Count)(count - 1) * type->extent;
    const MPI_Count high = low + true_extent + (last > 0 ? last : 0);
    low = (low + (last < 0 ? last : 0)) & -(MPI_Count)ALIGNMENT_BYTES;
    return (struct span_of_elements){low,
                                     (size_t)(high - low + ALIGNMENT_BYTES - 1) & -(size_t)ALIGNMENT_BYTES};
}

/* The function gets its operands as its datatype lays them out. */
static void combine_in_copies(const struct user_operation *user, char *result, const char *left,
                              const char *right, size_t bytes)
{
    const struct datatype *type = &user->type;
    const size_t element_bytes = type->layout.bytes;
    const size_t count =
        least_of(bytes / element_bytes,
                 most_of(PIECE_BYTES / 2 / most_of((size_t)labs(type->extent), element_bytes), 1));
    const struct span_of_elements span = span_of(type, count);
    _Alignas(ALIGNMENT_BYTES) char near[2 * PIECE_BYTES];
    char *memory = 2 * span.bytes <= sizeof near ? near : aligned_alloc(ALIGNMENT_BYTES, 2 * span.bytes);
    if (!memory) {
        error_print("a rank is out of memory for the operands of a user-defined operation");
        mpi_api_abort();
    }
    const uintptr_t base = (uintptr_t)memory - (uintptr_t)span.low;
    const struct typed_array from = {(char *)base, type->layout, type->extent},
                             to = {(char *)(base + span.bytes), type->layout, type->extent};
    for (size_t done = 0, piece_bytes; done < bytes; done += piece_bytes) {
        piece_bytes = least_of(bytes - done, count * element_bytes);
        layout_unpack(&from, 0, piece_bytes, left + done);
        layout_unpack(&to, 0, piece_bytes, right + done);
        mpi.Reduce_local(from.base, to.base, (int)(piece_bytes / element_bytes), type->handle,
                         user->operation.op);
        layout_pack(&to, 0, piece_bytes, result + done);
    }
    if (memory != near)
        free(memory);
}

/* Whether the address is as aligned as the element's C type may need, up to what malloc gives. */
static bool is_aligned(const void *address, size_t element_bytes)
{
    return (uintptr_t)address % least_of(element_bytes & -element_bytes, _Alignof(max_align_t)) == 0;
}

/* The function overwrites its right operand. Operands are never swapped, even if it is commutative, since
 * every rank must get the same bits. */
static void combine(void *result, const void *left, const void *right, size_t bytes,
                    const struct reduction *reduction)
{
    const struct user_operation *user = (const struct user_operation *)reduction;
    const size_t element_bytes = reduction->element_bytes;
    if (!bytes)
        return;
    if (!user->type.dense || !is_aligned(result, element_bytes) || !is_aligned(left, element_bytes) ||
        (result == left && element_bytes > PIECE_BYTES)) {
        combine_in_copies(user, result, left, right, bytes);
        return;
    }
    _Alignas(ALIGNMENT_BYTES) char spare[PIECE_BYTES];
    const size_t step_bytes = bytes <= PIECE_BYTES ? bytes : whole_elements(PIECE_BYTES, element_bytes);
    for (size_t done = 0; done < bytes; done += step_bytes) {
        const size_t piece_bytes = least_of(bytes - done, step_bytes);
        char *target = result == left ? spare : (char *)result + done;
        if (result != right)
            copy_bytes(target, (const char *)right + done, piece_bytes);
        mpi.Reduce_local((const char *)left + done, target, (int)(piece_bytes / element_bytes),
                         user->type.handle, user->operation.op);
        if (result == left)
            copy_bytes((char *)result + done, spare, piece_bytes);
    }
}

const struct reduction *user_operation_find(const struct datatype *type, MPI_Op op, bool exact_only,
                                            struct user_operation *room)
{
    if (datatype_operation(op) != REDUCTION_OPERATION_COUNT)
        return datatype_reduction(type, op);
    const size_t bytes = type->layout.bytes;
    int commutes;
    if (exact_only || !bytes || !op || op == mpi.OP_NULL || op == mpi.REPLACE || op == mpi.NO_OP ||
        mpi.Op_commutative(op, &commutes) != MPI_SUCCESS)
        return NULL;
    const enum operand_class operands = commutes ? OPERANDS_OF_SIZE(bytes) : OPERANDS_ORDERED;
    *room =
        (struct user_operation){{{combine, bytes, operands}, op, type->handle, bytes, !type->dense}, *type};
    return &room->operation.reduction;
}
