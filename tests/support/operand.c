#include "tests/support/operand.h"

#include "tests/support/job.h"

// clang-format off
#define SCALAR(handle, group, kind, type) \
    {#handle, handle, GROUP_##group, sizeof(type), {FIELD_##kind, 0, sizeof(type)}, {0}}
#define TWO_FIELDS(name, handle, group, first_kind, first, second_kind, second) \
    {name, handle, group, sizeof(struct { first a; second b; }), {first_kind, 0, sizeof(first)}, \
     {second_kind, sizeof(struct { first a; second b; }) / 2, sizeof(second)}}
#define COMPLEX(handle, type) \
    TWO_FIELDS(#handle, handle, GROUP_COMPLEX, FIELD_FLOATING, type, FIELD_FLOATING, type)
#define LOCATED(handle, kind, type) TWO_FIELDS(#handle, handle, GROUP_PAIR, kind, type, FIELD_SIGNED, int)
#define TWICE(handle, kind, type) TWO_FIELDS(#handle, handle, GROUP_PAIR, kind, type, kind, type)
// clang-format on

const struct operand_type operand_types[] = {
    SCALAR(MPI_SIGNED_CHAR, C_INTEGER, SIGNED, char),
    SCALAR(MPI_SHORT, C_INTEGER, SIGNED, short),
    SCALAR(MPI_INT, C_INTEGER, SIGNED, int),
    SCALAR(MPI_LONG, C_INTEGER, SIGNED, long),
    SCALAR(MPI_LONG_LONG, C_INTEGER, SIGNED, long long),
    SCALAR(MPI_INT8_T, C_INTEGER, SIGNED, int8_t),
    SCALAR(MPI_INT16_T, C_INTEGER, SIGNED, int16_t),
    SCALAR(MPI_INT32_T, C_INTEGER, SIGNED, int32_t),
    SCALAR(MPI_INT64_T, C_INTEGER, SIGNED, int64_t),
    SCALAR(MPI_UNSIGNED_CHAR, C_INTEGER, UNSIGNED, char),
    SCALAR(MPI_UNSIGNED_SHORT, C_INTEGER, UNSIGNED, short),
    SCALAR(MPI_UNSIGNED, C_INTEGER, UNSIGNED, int),
    SCALAR(MPI_UNSIGNED_LONG, C_INTEGER, UNSIGNED, long),
    SCALAR(MPI_UNSIGNED_LONG_LONG, C_INTEGER, UNSIGNED, long long),
    SCALAR(MPI_UINT8_T, C_INTEGER, UNSIGNED, uint8_t),
    SCALAR(MPI_UINT16_T, C_INTEGER, UNSIGNED, uint16_t),
    SCALAR(MPI_UINT32_T, C_INTEGER, UNSIGNED, uint32_t),
    SCALAR(MPI_UINT64_T, C_INTEGER, UNSIGNED, uint64_t),
    SCALAR(MPI_INTEGER, OTHER_INTEGER, SIGNED, MPI_Fint),
    SCALAR(MPI_AINT, OTHER_INTEGER, SIGNED, MPI_Aint),
    SCALAR(MPI_OFFSET, OTHER_INTEGER, SIGNED, MPI_Offset),
    SCALAR(MPI_COUNT, OTHER_INTEGER, SIGNED, MPI_Count),
    SCALAR(MPI_INTEGER1, OTHER_INTEGER, SIGNED, int8_t),
    SCALAR(MPI_INTEGER2, OTHER_INTEGER, SIGNED, int16_t),
    SCALAR(MPI_INTEGER4, OTHER_INTEGER, SIGNED, int32_t),
    SCALAR(MPI_INTEGER8, OTHER_INTEGER, SIGNED, int64_t),
    SCALAR(MPI_FLOAT, REAL, FLOATING, float),
    SCALAR(MPI_DOUBLE, REAL, FLOATING, double),
    SCALAR(MPI_LONG_DOUBLE, REAL, FLOATING, long double),
    SCALAR(MPI_REAL, REAL, FLOATING, float),
    SCALAR(MPI_DOUBLE_PRECISION, REAL, FLOATING, double),
    SCALAR(MPI_REAL4, REAL, FLOATING, float),
    SCALAR(MPI_REAL8, REAL, FLOATING, double),
    SCALAR(MPI_C_BOOL, LOGICAL, UNSIGNED, bool),
    SCALAR(MPI_CXX_BOOL, LOGICAL, UNSIGNED, bool),
    SCALAR(MPI_LOGICAL, LOGICAL, UNSIGNED, MPI_Fint),
    SCALAR(MPI_BYTE, BYTE, UNSIGNED, char),
    COMPLEX(MPI_C_FLOAT_COMPLEX, float),
    COMPLEX(MPI_C_DOUBLE_COMPLEX, double),
    COMPLEX(MPI_C_LONG_DOUBLE_COMPLEX, long double),
    COMPLEX(MPI_CXX_FLOAT_COMPLEX, float),
    COMPLEX(MPI_CXX_DOUBLE_COMPLEX, double),
    COMPLEX(MPI_COMPLEX, float),
    COMPLEX(MPI_DOUBLE_COMPLEX, double),
    COMPLEX(MPI_COMPLEX8, float),
    COMPLEX(MPI_COMPLEX16, double),
    LOCATED(MPI_SHORT_INT, FIELD_SIGNED, short),
    LOCATED(MPI_2INT, FIELD_SIGNED, int),
    LOCATED(MPI_LONG_INT, FIELD_SIGNED, long),
    LOCATED(MPI_FLOAT_INT, FIELD_FLOATING, float),
    LOCATED(MPI_DOUBLE_INT, FIELD_FLOATING, double),
    LOCATED(MPI_LONG_DOUBLE_INT, FIELD_FLOATING, long double),
    TWICE(MPI_2INTEGER, FIELD_SIGNED, MPI_Fint),
    TWICE(MPI_2REAL, FIELD_FLOATING, float),
    TWICE(MPI_2DOUBLE_PRECISION, FIELD_FLOATING, double),
};
const size_t operand_type_count = LENGTH(operand_types);

enum { INTEGERS = GROUP_C_INTEGER | GROUP_OTHER_INTEGER };

static const struct {
    const char *name;
    MPI_Op handle;
    unsigned groups; /* none for the user operations */
} operations[OPERATION_COUNT] = {
    [OPERATION_SUM] = {"MPI_SUM", MPI_SUM, INTEGERS | GROUP_REAL | GROUP_COMPLEX},
    [OPERATION_PROD] = {"MPI_PROD", MPI_PROD, INTEGERS | GROUP_REAL | GROUP_COMPLEX},
    [OPERATION_MIN] = {"MPI_MIN", MPI_MIN, INTEGERS | GROUP_REAL},
    [OPERATION_MAX] = {"MPI_MAX", MPI_MAX, INTEGERS | GROUP_REAL},
    [OPERATION_LAND] = {"MPI_LAND", MPI_LAND, GROUP_C_INTEGER | GROUP_LOGICAL},
    [OPERATION_LOR] = {"MPI_LOR", MPI_LOR, GROUP_C_INTEGER | GROUP_LOGICAL},
    [OPERATION_LXOR] = {"MPI_LXOR", MPI_LXOR, GROUP_C_INTEGER | GROUP_LOGICAL},
    [OPERATION_BAND] = {"MPI_BAND", MPI_BAND, INTEGERS | GROUP_BYTE},
    [OPERATION_BOR] = {"MPI_BOR", MPI_BOR, INTEGERS | GROUP_BYTE},
    [OPERATION_BXOR] = {"MPI_BXOR", MPI_BXOR, INTEGERS | GROUP_BYTE},
    [OPERATION_MINLOC] = {"MPI_MINLOC", MPI_MINLOC, GROUP_PAIR},
    [OPERATION_MAXLOC] = {"MPI_MAXLOC", MPI_MAXLOC, GROUP_PAIR},
    [OPERATION_USER_SUM] = {.name = "a user sum"},
    [OPERATION_USER_COMPOSE] = {.name = "a non-commutative user operation"},
};

const struct operand_type *operand_type_of(MPI_Datatype handle)
{
    for (size_t i = 0; i < operand_type_count; i++)
        if (operand_types[i].handle == handle)
            return &operand_types[i];
    job_fail("a type is missing from operand_types");
}

const char *operation_name(enum operation operation)
{
    return operations[operation].name;
}

bool operation_accepts(enum operation operation, const struct operand_type *type)
{
    return operations[operation].groups ? operations[operation].groups & type->group
                                        : type->handle == MPI_UNSIGNED;
}

/* An operand stands for the map x -> high * x + low, in 16 bits. An odd factor loses no information. */
static uint32_t compose(uint32_t left, uint32_t right)
{
    const uint32_t factor = (left >> 16) * (right >> 16), term = (left >> 16) * right + left;
    return factor << 16 | (term & 0xffff);
}

static void apply(enum operation operation, const uint32_t *left, uint32_t *right, int count,
                  MPI_Datatype type)
{
    MPI_Aint lower_bound, extent;
    MPI_Type_get_extent(type, &lower_bound, &extent);
    const size_t stride = (size_t)extent / sizeof *left;
    for (size_t i = 0; i < count * stride; i += stride)
        right[i] = operation == OPERATION_USER_SUM ? left[i] + right[i] : compose(left[i], right[i]);
}

static void apply_sum(void *left, void *right, int *count, MPI_Datatype *type)
{
    apply(OPERATION_USER_SUM, left, right, *count, *type);
}

static void apply_compose(void *left, void *right, int *count, MPI_Datatype *type)
{
    apply(OPERATION_USER_COMPOSE, left, right, *count, *type);
}

MPI_Op operation_open(enum operation operation)
{
    MPI_Op handle = operations[operation].handle;
    const bool commutes = operation == OPERATION_USER_SUM;
    if (!operations[operation].groups)
        MPI_Op_create(commutes ? apply_sum : apply_compose, commutes, &handle);
    return handle;
}

void operation_close(enum operation operation, MPI_Op handle)
{
    if (!operations[operation].groups)
        MPI_Op_free(&handle);
}

/* A number that fills the field but for `spare_bits`. */
static int64_t draw_field(struct field field, int spare_bits, uint64_t bits)
{
    const int width = field.kind == FIELD_FLOATING ? 20 : 8 * (int)field.bytes;
    const int shift = 64 - width + spare_bits;
    return field.kind == FIELD_UNSIGNED ? (int64_t)(bits >> shift) : (int64_t)bits >> shift;
}

static struct operand draw_factor(const struct operand_type *type, int rank, uint64_t bits)
{
    const int64_t size = rank < 4 ? 1 + (int64_t)(bits % 3) : 1;
    const int64_t factor = type->first.kind != FIELD_UNSIGNED && bits & 256 ? -size : size;
    return (struct operand){factor, type->group == GROUP_COMPLEX && rank < 8 && bits & 512};
}

static inline struct operand draw(const struct operand_type *type, enum operation operation, int rank,
                                  uint64_t bits)
{
    const int64_t any = draw_field(type->first, 0, bits), truth = type->group == GROUP_LOGICAL ? 1 : any;
    switch (operation) {
    case OPERATION_SUM:
    case OPERATION_USER_SUM:
        return (struct operand){draw_field(type->first, 4, bits), (int64_t)(bits & 63)};
    case OPERATION_PROD:
        return draw_factor(type, rank, bits);
    case OPERATION_LAND:
        return (struct operand){bits % 4 ? truth : 0, 0};
    case OPERATION_LOR:
    case OPERATION_LXOR:
        return (struct operand){bits % 4 ? 0 : truth, 0};
    case OPERATION_MINLOC:
    case OPERATION_MAXLOC:
        return (struct operand){draw_field(type->first, 0, bits & (uint64_t)3 << 62), (int64_t)(bits & 63)};
    case OPERATION_USER_COMPOSE:
        return (struct operand){any | 1 << 16, 0};
    default:
        return (struct operand){any, (int64_t)(bits & 63)};
    }
}

void operand_draw(const struct operand_type *type, enum operation operation, int rank, uint64_t seed,
                  uint64_t first, struct operand *restrict operands, int count)
{
    for (int i = 0; i < count; i++)
        operands[i] = draw(type, operation, rank, job_hash(seed, first + i));
}

static struct operand combine(const struct operand_type *type, enum operation operation, struct operand left,
                              struct operand right)
{
    const int64_t a = left.first, b = right.first;
    const bool less = type->first.kind == FIELD_UNSIGNED ? (uint64_t)a < (uint64_t)b : a < b;
    switch (operation) {
    case OPERATION_SUM:
    case OPERATION_USER_SUM:
        return (struct operand){(int64_t)((uint64_t)a + (uint64_t)b), left.second + right.second};
    case OPERATION_PROD:
        return (struct operand){a * b - left.second * right.second, a * right.second + left.second * b};
    case OPERATION_MIN:
    case OPERATION_MINLOC:
        return (a == b ? left.second < right.second : less) ? left : right;
    case OPERATION_MAX:
    case OPERATION_MAXLOC:
        return (a == b ? left.second < right.second : !less) ? left : right;
    case OPERATION_LAND:
        return (struct operand){a && b, 0};
    case OPERATION_LOR:
        return (struct operand){a || b, 0};
    case OPERATION_LXOR:
        return (struct operand){!a != !b, 0};
    case OPERATION_BAND:
        return (struct operand){a & b, 0};
    case OPERATION_BOR:
        return (struct operand){a | b, 0};
    case OPERATION_BXOR:
        return (struct operand){a ^ b, 0};
    default:
        return (struct operand){compose((uint32_t)a, (uint32_t)b), 0};
    }
}

void operand_combine(const struct operand_type *type, enum operation operation, struct operand *restrict left,
                     const struct operand *right, int count)
{
    for (int i = 0; i < count; i++)
        left[i] = combine(type, operation, left[i], right[i]);
}

/* Runs ACTION with the field's C type. */
#define FOR_FIELD(field, ACTION)                                                                             \
    switch ((field).kind == FIELD_FLOATING ? -(int)(field).bytes : (int)(field).bytes) {                     \
    case 1:                                                                                                  \
        ACTION(uint8_t);                                                                                     \
        break;                                                                                               \
    case 2:                                                                                                  \
        ACTION(uint16_t);                                                                                    \
        break;                                                                                               \
    case 4:                                                                                                  \
        ACTION(uint32_t);                                                                                    \
        break;                                                                                               \
    case 8:                                                                                                  \
        ACTION(uint64_t);                                                                                    \
        break;                                                                                               \
    case -4:                                                                                                 \
        ACTION(float);                                                                                       \
        break;                                                                                               \
    case -8:                                                                                                 \
        ACTION(double);                                                                                      \
        break;                                                                                               \
    default:                                                                                                 \
        ACTION(long double);                                                                                 \
    }

static void store_field(struct field field, bool second, const struct operand *operands, char *const *places,
                        int count)
{
#define STORE(type)                                                                                          \
    for (int i = 0; i < count; i++)                                                                          \
    *(type *)(places[i] + field.offset) = (type)(second ? operands[i].second : operands[i].first)
    FOR_FIELD(field, STORE)
}

static int find_field_mismatch(struct field field, bool second, const struct operand *operands,
                               char *const *places, int count)
{
    int i = 0;
#define SKIP_EQUAL(type)                                                                                     \
    while (i < count && *(const type *)(places[i] + field.offset) ==                                         \
                            (type)(second ? operands[i].second : operands[i].first))                         \
    i++
    FOR_FIELD(field, SKIP_EQUAL)
    return i;
}

void operand_store(const struct operand_type *type, const struct operand *operands, char *const *places,
                   int count)
{
    store_field(type->first, false, operands, places, count);
    if (type->second.kind != FIELD_NONE)
        store_field(type->second, true, operands, places, count);
}

int operand_find_mismatch(const struct operand_type *type, const struct operand *operands,
                          char *const *places, int count)
{
    const int index = find_field_mismatch(type->first, false, operands, places, count);
    return type->second.kind == FIELD_NONE ? index
                                           : find_field_mismatch(type->second, true, operands, places, index);
}
