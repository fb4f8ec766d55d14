/* Vectorised kernels for MPI's built-in operations. All are commutative. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum reduction_operation {
    REDUCTION_SUM,
    REDUCTION_PRODUCT,
    REDUCTION_MINIMUM,
    REDUCTION_MAXIMUM,
    REDUCTION_LOGICAL_AND,
    REDUCTION_LOGICAL_OR,
    REDUCTION_LOGICAL_XOR,
    REDUCTION_BITWISE_AND,
    REDUCTION_BITWISE_OR,
    REDUCTION_BITWISE_XOR,
    REDUCTION_OPERATION_COUNT
};

enum reduction_element {
    ELEMENT_INT8,
    ELEMENT_INT16,
    ELEMENT_INT32,
    ELEMENT_INT64,
    ELEMENT_UINT8,
    ELEMENT_UINT16,
    ELEMENT_UINT32,
    ELEMENT_UINT64,
    ELEMENT_FLOAT,
    ELEMENT_DOUBLE,
    /* The rest are only for TUTTI_REPRODUCIBLE, and are not vectorised. */
    ELEMENT_LONG_DOUBLE,
    ELEMENT_FLOAT_COMPLEX,
    ELEMENT_DOUBLE_COMPLEX,
    ELEMENT_LONG_DOUBLE_COMPLEX,
    ELEMENT_COUNT
};

enum operand_class {
    OPERANDS_EXACT,    /* any order gives the same result; also stands for calls that reduce nothing */
    OPERANDS_ROUNDING, /* floating-point: the order shows in the result */
    OPERANDS_WIDE,     /* the same, with elements over 8 bytes, which shared-memory algorithms would split */
    OPERAND_CLASS_COUNT
};

struct reduction {
    /* result[i] = left[i] op right[i]. The result may be either operand, but must not partly overlap one.
     * No alignment is needed. */
    void (*combine)(void *result, const void *left, const void *right, size_t bytes,
                    const struct reduction *reduction);
    size_t element_bytes; /* a power of two */
    enum operand_class operands;
};

static inline void reduction_combine(const struct reduction *reduction, void *result, const void *left,
                                     const void *right, size_t bytes)
{
    reduction->combine(result, left, right, bytes, reduction);
}

/* Returns NULL for an operation that the element does not have. */
const struct reduction *reduction_find(enum reduction_operation operation, enum reduction_element element);
