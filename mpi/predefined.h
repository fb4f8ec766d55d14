/* The predefined datatypes and operations, found without asking the MPI. */
#pragma once

#include "algos/layout.h"
#include "algos/reduction.h"
#include "mpi/api.h"

#include <stdint.h>

/* An operation on one datatype. Every reduction that the engine is given is the first member of one. */
struct operation {
    struct reduction reduction;
    MPI_Op op;
    MPI_Datatype type;
    size_t type_bytes;
    bool is_unfit_for_mpi; /* the operands are packed, or some MPIs get it wrong; see docs/safety.md */
};

struct datatype {
    MPI_Datatype handle;
    bool dense;           /* any count of it is its bytes, in order, from the buffer's address */
    struct layout layout; /* of one element; it lasts as long as the type */
    MPI_Aint extent;
    const struct operation *operations; /* by enum reduction_operation; NULL for a derived type */
};

struct datatype_operation {
    MPI_Op handle;
    enum reduction_operation operation;
};

/* There are spare slots past the last that a hash can name, so that a search never has to wrap around. */
enum { DATATYPE_SLOT_BITS = 8, DATATYPE_SLOTS = 384 };

/* Open addressing; a free slot has no handle. */
extern __attribute__((visibility("hidden"))) struct datatype datatype_predefined[DATATYPE_SLOTS];
extern __attribute__((visibility("hidden"))) struct datatype_operation datatype_operations[DATATYPE_SLOTS];

/* With `exact_only`, Tutti computes no reduction whose result could depend on the order. */
void datatype_start(bool exact_only);

static inline unsigned handle_hash(uintptr_t handle, unsigned bits)
{
    return (uint32_t)handle * 0x9e3779b1U >> (32 - bits);
}

static inline const struct datatype *datatype_find_predefined(MPI_Datatype handle)
{
    for (const struct datatype *type =
             &datatype_predefined[handle_hash((uintptr_t)handle, DATATYPE_SLOT_BITS)];
         type->handle; type++)
        if (type->handle == handle)
            return type;
    return NULL;
}

/* Returns REDUCTION_OPERATION_COUNT for any but MPI's built-in reductions. */
static inline enum reduction_operation datatype_operation(MPI_Op op)
{
    for (const struct datatype_operation *known =
             &datatype_operations[handle_hash((uintptr_t)op, DATATYPE_SLOT_BITS)];
         known->handle; known++)
        if (known->handle == op)
            return known->operation;
    return REDUCTION_OPERATION_COUNT;
}

/* Returns NULL unless both are built in, MPI defines the pair, and Tutti has a kernel for it. */
static inline const struct reduction *datatype_reduction(const struct datatype *type, MPI_Op op)
{
    const enum reduction_operation operation = datatype_operation(op);
    return operation < REDUCTION_OPERATION_COUNT && type->operations &&
                   type->operations[operation].reduction.combine
               ? &type->operations[operation].reduction
               : NULL;
}

/* For a type that has no parts, and holds that many bytes. */
struct layout datatype_built_in_layout(MPI_Datatype type, MPI_Count bytes);
