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
};

/* MPI's groups of types, each of which admits certain operations. */
enum group {
    OPAQUE,
    C_SIGNED,
    C_UNSIGNED,
    OTHER_SIGNED,
    BOOLEAN,
    RAW_BYTE,
    FLOATING,
    COMPLEX,
    LONG_FLOATING,
    LONG_COMPLEX
};

static void find_floating_kernels(enum group group, size_t bytes, enum floating_point served,
                                  const struct reduction **found)
{
    const bool is_complex = group == COMPLEX || group == LONG_COMPLEX, is_long = group >= LONG_FLOATING;
    const size_t part_bytes = is_complex ? bytes / 2 : bytes;
    const bool is_known = is_long ? part_bytes == sizeof(long double)
                                  : part_bytes == sizeof(float) || part_bytes == sizeof(double);
    if (!is_known || served < (is_long ? FLOATING_POINT_ALL : FLOATING_POINT_COMMON))
        return;
    const enum reduction_element part = is_long                       ? ELEMENT_LONG_DOUBLE
                                        : part_bytes == sizeof(float) ? ELEMENT_FLOAT
                                                                      : ELEMENT_DOUBLE;
    /* A complex sum is the sum of each part. */
    for (int operation = 0; operation < (is_complex ? REDUCTION_SUM + 1 : REDUCTION_OPERATION_COUNT);
         operation++)
        found[operation] = reduction_find(operation, part);
    if (is_complex && served == FLOATING_POINT_ALL)
        found[REDUCTION_PRODUCT] =
            reduction_find(REDUCTION_PRODUCT, ELEMENT_FLOAT_COMPLEX + (part - ELEMENT_FLOAT));
}

static unsigned integer_operations(enum group group, size_t bytes, enum reduction_element *element)
{
    const unsigned width = (unsigned)__builtin_ctzl(bytes);
    if (bytes != (size_t)1 << width)
        return 0;
    *element = (group == C_SIGNED || group == OTHER_SIGNED ? ELEMENT_INT8 : ELEMENT_UINT8) + width;
    static const unsigned by_group[] = {
        [C_SIGNED] = ARITHMETIC | ORDERING | LOGICAL | BITWISE,
        [C_UNSIGNED] = ARITHMETIC | ORDERING | LOGICAL | BITWISE,
        [OTHER_SIGNED] = ARITHMETIC | ORDERING | BITWISE,
        [BOOLEAN] = LOGICAL,
        [RAW_BYTE] = BITWISE,
    };
    return bytes <= sizeof(uint64_t) ? by_group[group] : 0;
}

static void find_kernels(enum group group, size_t bytes, enum floating_point served,
                         const struct reduction **found)
{
    if (group >= FLOATING) {
        find_floating_kernels(group, bytes, served, found);
        return;
    }
    enum reduction_element element = ELEMENT_UINT8;
    const unsigned operations = integer_operations(group, bytes, &element);
    for (int operation = 0; operation < REDUCTION_OPERATION_COUNT; operation++)
        if (operations & 1U << operation)
            found[operation] = reduction_find(operation, element);
}

static void add(MPI_Datatype handle, enum group group, enum floating_point served, const MPI_Op *ops,
                struct operation *operations)
{
    MPI_Count bytes = 0;
    if (!handle || handle == mpi.DATATYPE_NULL || datatype_find_predefined(handle) ||
        mpi.Type_size_x(handle, &bytes) != MPI_SUCCESS || bytes <= 0)
        return;
    unsigned slot = handle_hash((uintptr_t)handle, DATATYPE_SLOT_BITS);
    while (datatype_predefined[slot].handle)
        slot++;
    datatype_predefined[slot] =
        (struct datatype){handle, true, {.bytes = (size_t)bytes}, (MPI_Aint)bytes, operations};
    const struct reduction *kernels[REDUCTION_OPERATION_COUNT] = {0};
    find_kernels(group, (size_t)bytes, served, kernels);
    const unsigned doubtful =
        (group == C_UNSIGNED || handle == MPI_OFFSET ? ORDERING : 0) | (bytes < 4 ? ARITHMETIC : 0);
    for (int operation = 0; operation < REDUCTION_OPERATION_COUNT; operation++)
        if (kernels[operation])
            operations[operation] = (struct operation){*kernels[operation], ops[operation], handle,
                                                       (size_t)bytes, doubtful >> operation & 1};
}

void datatype_start(enum floating_point served)
{
    const MPI_Op operations[] = {MPI_SUM, MPI_PROD, MPI_MIN,  MPI_MAX, MPI_LAND,
                                 MPI_LOR, MPI_LXOR, MPI_BAND, MPI_BOR, MPI_BXOR};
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
        {MPI_2INT, OPAQUE}, {MPI_INTEGER, OTHER_SIGNED}, {MPI_REAL, FLOATING}, {MPI_DOUBLE_PRECISION, FLOATING},
        {MPI_COMPLEX, COMPLEX}, {MPI_DOUBLE_COMPLEX, COMPLEX}, {MPI_LOGICAL, OPAQUE}, {MPI_CHARACTER, OPAQUE},
#if defined(MPI_INTEGER4) && defined(MPI_INTEGER8) && defined(MPI_REAL4) && defined(MPI_REAL8)
        {MPI_INTEGER4, OTHER_SIGNED}, {MPI_INTEGER8, OTHER_SIGNED}, {MPI_REAL4, FLOATING}, {MPI_REAL8, FLOATING},
#endif
#if defined(MPI_COMPLEX8) && defined(MPI_COMPLEX16)
        {MPI_COMPLEX8, COMPLEX}, {MPI_COMPLEX16, COMPLEX},
#endif
    };
    // clang-format on
    _Static_assert((1 << DATATYPE_SLOT_BITS) + sizeof types / sizeof *types < DATATYPE_SLOTS, "searches end");
    for (size_t index = 0; index < sizeof types / sizeof *types; index++)
        add(types[index].handle, types[index].group, served, operations, operations_of[index]);
}
