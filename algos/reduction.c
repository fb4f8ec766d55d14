#include "algos/reduction.h"

#include <stdint.h>
#include <string.h>

/* The loader picks the widest clone that the processor runs. Elsewhere the baseline has vectors already. */
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define VECTORISED __attribute__((target_clones("avx512f", "avx2", "default"), optimize("O3")))
#define INDEPENDENT _Pragma("GCC ivdep")
#else
#define VECTORISED
#define INDEPENDENT
#endif

#define KERNEL(name, type, expression)                                                                       \
    VECTORISED static void name(void *result, const void *left, const void *right, size_t bytes,             \
                                const struct reduction *unused)                                              \
    {                                                                                                        \
        (void)unused;                                                                                        \
        typedef type __attribute__((aligned(1), may_alias)) element;                                         \
        INDEPENDENT                                                                                          \
        for (size_t i = 0; i < bytes / sizeof(type); i++) {                                                  \
            const type a = ((const element *)left)[i], b = ((const element *)right)[i];                      \
            ((element *)result)[i] = (type)(expression);                                                     \
        }                                                                                                    \
    }

#define PLAIN_KERNEL(name, type, expression)                                                                 \
    static void name(void *result, const void *left, const void *right, size_t bytes,                        \
                     const struct reduction *unused)                                                         \
    {                                                                                                        \
        (void)unused;                                                                                        \
        for (size_t offset = 0; offset < bytes; offset += sizeof(type)) {                                    \
            type a, b;                                                                                       \
            memcpy(&a, (const char *)left + offset, sizeof a);                                               \
            memcpy(&b, (const char *)right + offset, sizeof b);                                              \
            a = (expression);                                                                                \
            memcpy((char *)result + offset, &a, sizeof a);                                                   \
        }                                                                                                    \
    }

#define ORDER_KERNELS(suffix, type)                                                                          \
    KERNEL(minimum_##suffix, type, a < b ? a : b)                                                            \
    KERNEL(maximum_##suffix, type, a > b ? a : b)

/* Signed integers share these: two's complement gives the same bits, and overflow stays defined. */
#define INTEGER_KERNELS(bits)                                                                                \
    KERNEL(sum_##bits, uint##bits##_t, a + b)                                                                \
    KERNEL(product_##bits, uint##bits##_t, 1U * a * b)                                                       \
    KERNEL(logical_and_##bits, uint##bits##_t, (a != 0) & (b != 0))                                          \
    KERNEL(logical_or_##bits, uint##bits##_t, (a | b) != 0)                                                  \
    KERNEL(logical_xor_##bits, uint##bits##_t, (a != 0) ^ (b != 0))                                          \
    KERNEL(fortran_and_##bits, uint##bits##_t, a ? b : a)                                                    \
    KERNEL(fortran_or_##bits, uint##bits##_t, a ? a : b)                                                     \
    KERNEL(fortran_xor_##bits, uint##bits##_t, (a != 0) & (b != 0) ? 0 : a | b)                              \
    ORDER_KERNELS(int##bits, int##bits##_t)                                                                  \
    ORDER_KERNELS(uint##bits, uint##bits##_t)

#define FLOATING_KERNELS(type)                                                                               \
    KERNEL(sum_##type, type, a + b)                                                                          \
    KERNEL(product_##type, type, (a) * (b))                                                                  \
    ORDER_KERNELS(type, type)

#define LOCATION_KERNEL(name, pair, beats)                                                                   \
    VECTORISED static void name(void *result, const void *left, const void *right, size_t bytes,             \
                                const struct reduction *unused)                                              \
    {                                                                                                        \
        (void)unused;                                                                                        \
        INDEPENDENT                                                                                          \
        for (size_t i = 0; i < bytes / sizeof(pair); i++) {                                                  \
            const __auto_type a = ((const pair *)left)[i].value;                                             \
            const __auto_type b = ((const pair *)right)[i].value;                                            \
            const __auto_type at_a = ((const pair *)left)[i].location;                                       \
            const __auto_type at_b = ((const pair *)right)[i].location;                                      \
            const bool is_left = (a beats b) | ((a == b) & (at_a < at_b));                                   \
            ((pair *)result)[i].value = is_left ? a : b;                                                     \
            ((pair *)result)[i].location = is_left ? at_a : at_b;                                            \
        }                                                                                                    \
    }

#define LOCATION_KERNELS(pair, value_type, location_type)                                                    \
    typedef struct __attribute__((packed, may_alias)) {                                                      \
        value_type value;                                                                                    \
        location_type location;                                                                              \
    } pair;                                                                                                  \
    LOCATION_KERNEL(minimum_##pair, pair, <)                                                                 \
    LOCATION_KERNEL(maximum_##pair, pair, >)

LOCATION_KERNELS(short_int, short, int)
LOCATION_KERNELS(int_int, int, int)
LOCATION_KERNELS(long_int, long, int)
LOCATION_KERNELS(long_long, int64_t, int64_t)
LOCATION_KERNELS(float_int, float, int)
LOCATION_KERNELS(double_int, double, int)
LOCATION_KERNELS(long_double_int, long double, int)
LOCATION_KERNELS(float_float, float, float)
LOCATION_KERNELS(double_double, double, double)
INTEGER_KERNELS(8)
INTEGER_KERNELS(16)
INTEGER_KERNELS(32)
INTEGER_KERNELS(64)
FLOATING_KERNELS(float)
FLOATING_KERNELS(double)
PLAIN_KERNEL(sum_long_double, long double, a + b)
PLAIN_KERNEL(product_long_double, long double, (a) * (b))
PLAIN_KERNEL(minimum_long_double, long double, a < b ? a : b)
PLAIN_KERNEL(maximum_long_double, long double, a > b ? a : b)
PLAIN_KERNEL(product_float_complex, float _Complex, (a) * (b))
PLAIN_KERNEL(product_double_complex, double _Complex, (a) * (b))
PLAIN_KERNEL(product_long_double_complex, long double _Complex, (a) * (b))
KERNEL(bitwise_and, uint8_t, (a) & (b))
KERNEL(bitwise_or, uint8_t, a | b)
KERNEL(bitwise_xor, uint8_t, a ^ b)

#define ARITHMETIC(suffix, order_suffix, ...)                                                                \
    [REDUCTION_SUM] = {sum_##suffix, __VA_ARGS__}, [REDUCTION_PRODUCT] = {product_##suffix, __VA_ARGS__},    \
    [REDUCTION_MINIMUM] = {minimum_##order_suffix, __VA_ARGS__},                                             \
    [REDUCTION_MAXIMUM] = {maximum_##order_suffix, __VA_ARGS__}

/* Even a minimum depends on the order, through NaNs and signed zeros. */
#define FLOATING(type) sizeof(type), OPERANDS_OF_SIZE(sizeof(type))

#define LOCATED(pair)                                                                                        \
    [REDUCTION_MINIMUM_LOCATION] = {minimum_##pair, FLOATING(pair)}, [REDUCTION_MAXIMUM_LOCATION] = {        \
                                                                         maximum_##pair, FLOATING(pair)}

#define LOGICAL(bits)                                                                                        \
    [REDUCTION_LOGICAL_AND] = {fortran_and_##bits, bits / 8, OPERANDS_EXACT},                                \
    [REDUCTION_LOGICAL_OR] = {fortran_or_##bits, bits / 8, OPERANDS_EXACT},                                  \
    [REDUCTION_LOGICAL_XOR] = {fortran_xor_##bits, bits / 8, OPERANDS_EXACT}

#define INTEGER(kind, bits)                                                                                  \
    ARITHMETIC(bits, kind##bits, bits / 8, OPERANDS_EXACT),                                                  \
        [REDUCTION_LOGICAL_AND] = {logical_and_##bits, bits / 8, OPERANDS_EXACT},                            \
        [REDUCTION_LOGICAL_OR] = {logical_or_##bits, bits / 8, OPERANDS_EXACT},                              \
        [REDUCTION_LOGICAL_XOR] = {logical_xor_##bits, bits / 8, OPERANDS_EXACT},                            \
        [REDUCTION_BITWISE_AND] = {bitwise_and, bits / 8, OPERANDS_EXACT},                                   \
        [REDUCTION_BITWISE_OR] = {bitwise_or, bits / 8, OPERANDS_EXACT},                                     \
        [REDUCTION_BITWISE_XOR] = {bitwise_xor, bits / 8, OPERANDS_EXACT}

static const struct reduction reductions[ELEMENT_COUNT][REDUCTION_OPERATION_COUNT] = {
    [ELEMENT_INT8] = {INTEGER(int, 8)},
    [ELEMENT_INT16] = {INTEGER(int, 16)},
    [ELEMENT_INT32] = {INTEGER(int, 32)},
    [ELEMENT_INT64] = {INTEGER(int, 64)},
    [ELEMENT_UINT8] = {INTEGER(uint, 8)},
    [ELEMENT_UINT16] = {INTEGER(uint, 16)},
    [ELEMENT_UINT32] = {INTEGER(uint, 32)},
    [ELEMENT_UINT64] = {INTEGER(uint, 64)},
    [ELEMENT_FLOAT] = {ARITHMETIC(float, float, FLOATING(float))},
    [ELEMENT_DOUBLE] = {ARITHMETIC(double, double, FLOATING(double))},
    [ELEMENT_LONG_DOUBLE] = {ARITHMETIC(long_double, long_double, FLOATING(long double))},
    [ELEMENT_FLOAT_COMPLEX][REDUCTION_PRODUCT] = {product_float_complex, FLOATING(float _Complex)},
    [ELEMENT_DOUBLE_COMPLEX][REDUCTION_PRODUCT] = {product_double_complex, FLOATING(double _Complex)},
    [ELEMENT_LONG_DOUBLE_COMPLEX][REDUCTION_PRODUCT] = {product_long_double_complex,
                                                        FLOATING(long double _Complex)},
    [ELEMENT_LOGICAL8] = {LOGICAL(8)},
    [ELEMENT_LOGICAL16] = {LOGICAL(16)},
    [ELEMENT_LOGICAL32] = {LOGICAL(32)},
    [ELEMENT_LOGICAL64] = {LOGICAL(64)},
    [ELEMENT_SHORT_INT] = {LOCATED(short_int)},
    [ELEMENT_INT_INT] = {LOCATED(int_int)},
    [ELEMENT_LONG_INT] = {LOCATED(long_int)},
    [ELEMENT_LONG_LONG] = {LOCATED(long_long)},
    [ELEMENT_FLOAT_INT] = {LOCATED(float_int)},
    [ELEMENT_DOUBLE_INT] = {LOCATED(double_int)},
    [ELEMENT_LONG_DOUBLE_INT] = {LOCATED(long_double_int)},
    [ELEMENT_FLOAT_FLOAT] = {LOCATED(float_float)},
    [ELEMENT_DOUBLE_DOUBLE] = {LOCATED(double_double)},
};

const struct reduction *reduction_find(enum reduction_operation operation, enum reduction_element element)
{
    const struct reduction *reduction = &reductions[element][operation];
    return reduction->combine ? reduction : NULL;
}
