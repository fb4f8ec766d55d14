/* The predefined types, and which built-in operations Tutti's kernels serve on each. */
#include "mpi/predefined.h"

#include "mpi/handles.h"

struct datatype datatype_predefined[DATATYPE_SLOTS];
struct datatype_operation datatype_operations[DATATYPE_SLOTS];

static struct operation operations_of[DATATYPE_SLOTS - (1 << DATATYPE_SLOT_BITS)][REDUCTION_OPERATION_COUNT];

enum {
    ARITHMETIC = 1 << REDUCTION_SUM | 1 << REDUCTION_PRODUCT,
    ORDERING = 1 << REDUCTION_MINIMUM | 1 << REDUCTION_MAXIMUM,
    LOGICAL = 1 << REDUCTION_LOGICAL_AND | 1 << REDUCTION_LOGICAL_OR | 1 << REDUCTION_LOGICAL_XOR,
    BITWISE = 1 << REDUCTION_BITWISE_AND | 1 << REDUCTION_BITWISE_OR | 1 << REDUCTION_BITWISE_XOR,
    LOCATING = 1 << REDUCTION_MINIMUM_LOCATION | 1 << REDUCTION_MAXIMUM_LOCATION,
};

/* MPI's groups of types, each of which admits certain operations. */
enum group {
    OPAQUE,
    C_SIGNED,
    C_UNSIGNED,
    OTHER_SIGNED,
    BOOLEAN,
    FORTRAN_LOGICAL,
    RAW_BYTE,
    INTEGER_PAIR,
    FLOATING, /* this and the rest round */
    COMPLEX,
    LONG_FLOATING,
    LONG_COMPLEX,
    FLOATING_AND_INT,
    FLOATING_PAIR,
    GROUP_COUNT
};

/* A type gets the kernels of whichever of its group's elements has its size. */
static const struct {
    enum reduction_element first, last;
    unsigned operations;
} groups[GROUP_COUNT] = {
    [C_SIGNED] = {ELEMENT_INT8, ELEMENT_INT64, ARITHMETIC | ORDERING | LOGICAL | BITWISE},
    [C_UNSIGNED] = {ELEMENT_UINT8, ELEMENT_UINT64, ARITHMETIC | ORDERING | LOGICAL | BITWISE},
    [OTHER_SIGNED] = {ELEMENT_INT8, ELEMENT_INT64, ARITHMETIC | ORDERING | BITWISE},
    [BOOLEAN] = {ELEMENT_UINT8, ELEMENT_UINT64, LOGICAL},
    [FORTRAN_LOGICAL] = {ELEMENT_LOGICAL8, ELEMENT_LOGICAL64, LOGICAL},
    [RAW_BYTE] = {ELEMENT_UINT8, ELEMENT_UINT8, BITWISE},
    [INTEGER_PAIR] = {ELEMENT_SHORT_INT, ELEMENT_LONG_LONG, LOCATING},
    [FLOATING] = {ELEMENT_FLOAT, ELEMENT_DOUBLE, ARITHMETIC | ORDERING},
    [COMPLEX] = {ELEMENT_FLOAT_COMPLEX, ELEMENT_DOUBLE_COMPLEX, ARITHMETIC},
    [LONG_FLOATING] = {ELEMENT_LONG_DOUBLE, ELEMENT_LONG_DOUBLE, ARITHMETIC | ORDERING},
    [LONG_COMPLEX] = {ELEMENT_LONG_DOUBLE_COMPLEX, ELEMENT_LONG_DOUBLE_COMPLEX, ARITHMETIC},
    [FLOATING_AND_INT] = {ELEMENT_FLOAT_INT, ELEMENT_LONG_DOUBLE_INT, LOCATING},
    [FLOATING_PAIR] = {ELEMENT_FLOAT_FLOAT, ELEMENT_DOUBLE_DOUBLE, LOCATING},
};

static const struct reduction *find_kernel(enum group group, size_t bytes, enum reduction_operation operation)
{
    /* A complex sum is the sum of each part. */
    if ((group == COMPLEX || group == LONG_COMPLEX) && operation == REDUCTION_SUM)
        return find_kernel(group == COMPLEX ? FLOATING : LONG_FLOATING, bytes / 2, operation);
    for (enum reduction_element element = groups[group].first;
         groups[group].operations >> operation & 1 && element <= groups[group].last; element++)
        if (reduction_find(operation, element)->element_bytes == bytes)
            return reduction_find(operation, element);
    return NULL;
}

/* Of the built-in types only MPI_SHORT_INT has a hole, which lies before its int. */
struct layout datatype_built_in_layout(MPI_Datatype type, MPI_Count bytes)
{
    MPI_Count low, span;
    mpi.Type_get_true_extent_x(type, &low, &span);
    const size_t tail_bytes = span > bytes ? sizeof(int) : 0;
    struct layout_list list = {0};
    layout_append(&list, (struct layout){.bytes = (size_t)bytes - tail_bytes}, low);
    layout_append(&list, (struct layout){.bytes = tail_bytes}, low + span - (int64_t)tail_bytes);
    return layout_finish(&list);
}

static void add(MPI_Datatype handle, enum group group, const MPI_Op *ops, struct operation *operations)
{
    MPI_Count low, extent, size;
    if (!handle || handle == mpi.DATATYPE_NULL || datatype_find_predefined(handle) ||
        mpi.Type_size_x(handle, &size) != MPI_SUCCESS || size <= 0 ||
        mpi.Type_get_extent_x(handle, &low, &extent) != MPI_SUCCESS)
        return;
    const struct layout layout = datatype_built_in_layout(handle, size);
    const size_t bytes = (size_t)size;
    const bool dense = extent == size;
    if (layout.bytes != bytes)
        return;
    unsigned slot = handle_hash((uintptr_t)handle, DATATYPE_SLOT_BITS);
    while (datatype_predefined[slot].handle)
        slot++;
    datatype_predefined[slot] = (struct datatype){handle, dense, layout, (MPI_Aint)extent, operations};
    const unsigned doubtful =
        (group == C_UNSIGNED || handle == MPI_OFFSET ? ORDERING : 0) | (bytes < 4 ? ARITHMETIC : 0);
    for (enum reduction_operation operation = 0; operation < REDUCTION_OPERATION_COUNT; operation++) {
        const struct reduction *kernel = find_kernel(group, bytes, operation);
        if (kernel)
            operations[operation] = (struct operation){*kernel, ops[operation], handle, bytes,
                                                       !dense || doubtful >> operation & 1};
    }
}

void datatype_start(bool exact_only)
{
    const MPI_Op operations[] = {MPI_SUM,  MPI_PROD, MPI_MIN, MPI_MAX,  MPI_LAND,   MPI_LOR,
                                 MPI_LXOR, MPI_BAND, MPI_BOR, MPI_BXOR, MPI_MINLOC, MPI_MAXLOC};
    for (int operation = 0; operation < REDUCTION_OPERATION_COUNT; operation++) {
        unsigned slot = handle_hash((uintptr_t)operations[operation], DATATYPE_SLOT_BITS);
        while (datatype_operations[slot].handle)
            slot++;
        datatype_operations[slot] = (struct datatype_operation){operations[operation], operation};
    }
    // clang-format off
    const struct { MPI_Datatype handle; enum group group; } types[] = {
        {MPI_DOUBLE, FLOATING}, {MPI_FLOAT, FLOATING}, {MPI_INT, C_SIGNED}, {MPI_BYTE, RAW_BYTE},
        {MPI_CHAR, OPAQUE}, {MPI_LONG, C_SIGNED}, {MPI_LONG_LONG, C_SIGNED}, {MPI_SHORT, C_SIGNED},
        {MPI_SIGNED_CHAR, C_SIGNED}, {MPI_INT8_T, C_SIGNED}, {MPI_INT16_T, C_SIGNED}, {MPI_INT32_T, C_SIGNED},
        {MPI_INT64_T, C_SIGNED}, {MPI_UNSIGNED, C_UNSIGNED}, {MPI_UNSIGNED_LONG, C_UNSIGNED},
        {MPI_UNSIGNED_LONG_LONG, C_UNSIGNED}, {MPI_UNSIGNED_SHORT, C_UNSIGNED}, {MPI_UNSIGNED_CHAR, C_UNSIGNED},
        {MPI_UINT8_T, C_UNSIGNED}, {MPI_UINT16_T, C_UNSIGNED}, {MPI_UINT32_T, C_UNSIGNED},
        {MPI_UINT64_T, C_UNSIGNED}, {MPI_AINT, OTHER_SIGNED}, {MPI_OFFSET, OTHER_SIGNED},
        {MPI_COUNT, OTHER_SIGNED}, {MPI_C_BOOL, BOOLEAN}, {MPI_CXX_BOOL, BOOLEAN},
        {MPI_C_FLOAT_COMPLEX, COMPLEX}, {MPI_C_DOUBLE_COMPLEX, COMPLEX}, {MPI_CXX_FLOAT_COMPLEX, COMPLEX},
        {MPI_CXX_DOUBLE_COMPLEX, COMPLEX}, {MPI_PACKED, OPAQUE}, {MPI_WCHAR, OPAQUE}, {MPI_LONG_DOUBLE, LONG_FLOATING},
        {MPI_C_LONG_DOUBLE_COMPLEX, LONG_COMPLEX}, {MPI_CXX_LONG_DOUBLE_COMPLEX, LONG_COMPLEX},
        {MPI_2INT, INTEGER_PAIR}, {MPI_SHORT_INT, INTEGER_PAIR}, {MPI_LONG_INT, INTEGER_PAIR},
        {MPI_FLOAT_INT, FLOATING_AND_INT}, {MPI_DOUBLE_INT, FLOATING_AND_INT}, {MPI_LONG_DOUBLE_INT, FLOATING_AND_INT},
        {MPI_2INTEGER, INTEGER_PAIR}, {MPI_2REAL, FLOATING_PAIR}, {MPI_2DOUBLE_PRECISION, FLOATING_PAIR},
        {MPI_INTEGER, OTHER_SIGNED}, {MPI_REAL, FLOATING}, {MPI_DOUBLE_PRECISION, FLOATING},
        {MPI_COMPLEX, COMPLEX}, {MPI_DOUBLE_COMPLEX, COMPLEX}, {MPI_LOGICAL, FORTRAN_LOGICAL}, {MPI_CHARACTER, OPAQUE},
#if defined(MPI_INTEGER4) && defined(MPI_INTEGER8) && defined(MPI_REAL4) && defined(MPI_REAL8)
        {MPI_INTEGER4, OTHER_SIGNED}, {MPI_INTEGER8, OTHER_SIGNED}, {MPI_REAL4, FLOATING}, {MPI_REAL8, FLOATING},
#endif
#if defined(MPI_INTEGER1) && defined(MPI_INTEGER2)
        {MPI_INTEGER1, OTHER_SIGNED}, {MPI_INTEGER2, OTHER_SIGNED},
#endif
#if defined(MPI_COMPLEX8) && defined(MPI_COMPLEX16)
        {MPI_COMPLEX8, COMPLEX}, {MPI_COMPLEX16, COMPLEX},
#endif
    };
    // clang-format on
    _Static_assert((1 << DATATYPE_SLOT_BITS) + sizeof types / sizeof *types < DATATYPE_SLOTS, "searches end");
    for (size_t index = 0; index < sizeof types / sizeof *types; index++)
        add(types[index].handle, exact_only && types[index].group >= FLOATING ? OPAQUE : types[index].group,
            operations, operations_of[index]);
}
