/* MPI's built-in types and operations, with arithmetic of their own to check results against. */
#pragma once

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The groups in which the MPI standard says which operation takes which type. */
enum operand_group {
    GROUP_C_INTEGER = 1 << 0,
    GROUP_OTHER_INTEGER = 1 << 1,
    GROUP_REAL = 1 << 2,
    GROUP_COMPLEX = 1 << 3,
    GROUP_LOGICAL = 1 << 4,
    GROUP_BYTE = 1 << 5,
    GROUP_PAIR = 1 << 6,
};

enum field_kind { FIELD_NONE, FIELD_SIGNED, FIELD_UNSIGNED, FIELD_FLOATING };

struct field {
    enum field_kind kind;
    size_t offset, bytes;
};

struct operand_type {
    const char *name;
    MPI_Datatype handle;
    enum operand_group group;
    size_t extent;
    struct field first, second; /* the second is an imaginary part or a location */
};

/* Whole numbers, small enough in floating-point types that no order of operations rounds them. */
struct operand {
    int64_t first, second;
};

enum operation {
    OPERATION_SUM,
    OPERATION_PROD,
    OPERATION_MIN,
    OPERATION_MAX,
    OPERATION_LAND,
    OPERATION_LOR,
    OPERATION_LXOR,
    OPERATION_BAND,
    OPERATION_BOR,
    OPERATION_BXOR,
    OPERATION_MINLOC,
    OPERATION_MAXLOC,
    OPERATION_USER_SUM,     /* on MPI_UNSIGNED, or a resized one */
    OPERATION_USER_COMPOSE, /* likewise; not commutative */
    OPERATION_COUNT
};

extern const struct operand_type operand_types[];
extern const size_t operand_type_count;

const struct operand_type *operand_type_of(MPI_Datatype handle);

const char *operation_name(enum operation operation);
bool operation_accepts(enum operation operation, const struct operand_type *type);

/* Creates a user operation, or names a built-in one. */
MPI_Op operation_open(enum operation operation);
void operation_close(enum operation operation, MPI_Op handle);

/* The rest take `count` operands at a time, since checking results is most of a test's work. */

/* What `rank` contributes to a reduction, made from job_hash(seed, first) onward. Sums and products do not
 * overflow. */
void operand_draw(const struct operand_type *type, enum operation operation, int rank, uint64_t seed,
                  uint64_t first, struct operand *operands, int count);

/* The results replace `left`. */
void operand_combine(const struct operand_type *type, enum operation operation, struct operand *left,
                     const struct operand *right, int count);

void operand_store(const struct operand_type *type, const struct operand *operands, char *const *places,
                   int count);

/* The index of the first place that does not hold its operand, or `count` if all do. */
int operand_find_mismatch(const struct operand_type *type, const struct operand *operands,
                          char *const *places, int count);
