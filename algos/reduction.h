/* How operands are combined, and the kernels for MPI's built-in operations. */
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
    REDUCTION_MINIMUM_LOCATION,
    REDUCTION_MAXIMUM_LOCATION,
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
    ELEMENT_LONG_DOUBLE,
    ELEMENT_FLOAT_COMPLEX,
    ELEMENT_DOUBLE_COMPLEX,
    ELEMENT_LONG_DOUBLE_COMPLEX,
    /* Fortran's, whose true is whatever the compiler made it. */
    ELEMENT_LOGICAL8,
    ELEMENT_LOGICAL16,
    ELEMENT_LOGICAL32,
    ELEMENT_LOGICAL64,
    /* A value and its location, packed. */
    ELEMENT_SHORT_INT,
    ELEMENT_INT_INT,
    ELEMENT_LONG_INT,
    ELEMENT_LONG_LONG,
    ELEMENT_FLOAT_INT,
    ELEMENT_DOUBLE_INT,
    ELEMENT_LONG_DOUBLE_INT,
    ELEMENT_FLOAT_FLOAT,
    ELEMENT_DOUBLE_DOUBLE,
    ELEMENT_COUNT
};

enum operand_class {
    OPERANDS_EXACT,    /* any order gives the same result; also stands for calls that reduce nothing */
    OPERANDS_ROUNDING, /* floating-point, or a user's commutative operation: the order may show in the result
                        */
    OPERANDS_WIDE,     /* the same, with elements that a cut at a multiple of 8 bytes could split */
    OPERANDS_ORDERED,  /* a user's operation that is not commutative, on any elements */
    OPERAND_CLASS_COUNT
};

struct reduction {
    /* result[i] = left[i] op right[i]. The result may be either operand, but must not partly overlap one.
     * No alignment is needed. */
    void (*combine)(void *result, const void *left, const void *right, size_t bytes,
                    const struct reduction *reduction);
    size_t element_bytes;
    enum operand_class operands;
};

static inline void reduction_combine(const struct reduction *reduction, void *result, const void *left,
                                     const void *right, size_t bytes)
{
    reduction->combine(result, left, right, bytes, reduction);
}

/* The class of a commutative operation that may round. */
#define OPERANDS_OF_SIZE(element_bytes) (8 % (element_bytes) == 0 ? OPERANDS_ROUNDING : OPERANDS_WIDE)

/* The whole elements within `bytes`, but at least one. */
static inline size_t whole_elements(size_t bytes, size_t element_bytes)
{
    return bytes > element_bytes ? bytes - bytes % element_bytes : element_bytes;
}

/* Returns NULL for an operation that the element does not have. */
const struct reduction *reduction_find(enum reduction_operation operation, enum reduction_element element);
