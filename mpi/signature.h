/* The argument lists of MPI's collectives, as data. This header does not include mpi.h.
 *
 * SIGNATURE(A, groups) expands to A(KIND, name, field) for each argument before the communicator. `groups` is
 * a column of table/collective_list.h, and `field` is the argument's place in struct arguments. */
#pragma once

#include "table/collective_list.h"

#define SIGNATURE(A, groups) SIGNATURE_APPLY(SIGNATURE_OF, (A, SIGNATURE_UNPACK groups))
#define SIGNATURE_APPLY(macro, arguments) macro arguments
#define SIGNATURE_UNPACK(...) __VA_ARGS__
#define SIGNATURE_OF(A, first, second, third) GROUP_##first(A) GROUP_##second(A) GROUP_##third(A)

// clang-format off
#define GROUP_none(A)
#define GROUP_op(A) A(OP, op, op)
#define GROUP_root(A) A(RANK, root, root)
#define GROUP_buffer(A) \
    A(OUTPUT, buffer, receive.address) A(COUNT, count, receive.count) A(TYPE, type, receive.type)
#define GROUP_operands(A) \
    A(INPUT, input, send.address) A(OUTPUT, output, receive.address) \
    A(COUNT, count, send.count) A(TYPE, type, send.type)
#define GROUP_operands_v(A) \
    A(INPUT, input, send.address) A(OUTPUT, output, receive.address) \
    A(COUNTS, counts, send.counts) A(TYPE, type, send.type)
#define GROUP_send(A) \
    A(INPUT, input, send.address) A(COUNT, send_count, send.count) A(TYPE, send_type, send.type)
#define GROUP_send_v(A) \
    A(INPUT, input, send.address) A(COUNTS, send_counts, send.counts) \
    A(DISPLACEMENTS, send_displacements, send.displacements) A(TYPE, send_type, send.type)
#define GROUP_receive(A) \
    A(OUTPUT, output, receive.address) A(COUNT, receive_count, receive.count) \
    A(TYPE, receive_type, receive.type)
#define GROUP_receive_v(A) \
    A(OUTPUT, output, receive.address) A(COUNTS, receive_counts, receive.counts) \
    A(DISPLACEMENTS, receive_displacements, receive.displacements) A(TYPE, receive_type, receive.type)
#define GROUP_send_w(A) \
    A(INPUT, input, send.address) A(COUNTS, send_counts, send.counts) \
    A(DISPLACEMENTS, send_displacements, send.displacements) A(TYPES, send_types, send.types)
#define GROUP_receive_w(A) \
    A(OUTPUT, output, receive.address) A(COUNTS, receive_counts, receive.counts) \
    A(DISPLACEMENTS, receive_displacements, receive.displacements) A(TYPES, receive_types, receive.types)
#define GROUP_send_far(A) \
    A(INPUT, input, send.address) A(COUNTS, send_counts, send.counts) \
    A(ADDRESSES, send_displacements, send.displacements) A(TYPES, send_types, send.types)
#define GROUP_receive_far(A) \
    A(OUTPUT, output, receive.address) A(COUNTS, receive_counts, receive.counts) \
    A(ADDRESSES, receive_displacements, receive.displacements) A(TYPES, receive_types, receive.types)

/* COLLECTIVES(FORMS_OF) expands to FORM(Name, upper, form, width, groups), which the user defines, for each of
 * MPI's functions. `form` is BLOCKING, NONBLOCKING or PERSISTENT, and `width` is PLAIN or LARGE. */
#define FORMS_OF(...) FORMS_WITH(FORM, __VA_ARGS__)
#define FORMS_WITH(FORM, upper, lower, Name, sizing, groups, ...) \
    FORM(Name, upper, BLOCKING, PLAIN, groups) \
    FORM(I##lower, upper, NONBLOCKING, PLAIN, groups) \
    FORM(Name##_init, upper, PERSISTENT, PLAIN, groups) \
    IF_HAS_DATA(sizing, FORM(Name##_c, upper, BLOCKING, LARGE, groups) \
                        FORM(I##lower##_c, upper, NONBLOCKING, LARGE, groups) \
                        FORM(Name##_init_c, upper, PERSISTENT, LARGE, groups))

/* The arguments from the communicator on, as A(type, name). */
#define TAIL_BLOCKING(A) A(MPI_Comm, communicator)
#define TAIL_NONBLOCKING(A) TAIL_BLOCKING(A), A(MPI_Request *, request)
#define TAIL_PERSISTENT(A) TAIL_BLOCKING(A), A(MPI_Info, info), A(MPI_Request *, request)
// clang-format on

/* The C type of each KIND, given the types of a count and of a displacement. */
#define C_TYPE_INPUT(count, displacement) const void *
#define C_TYPE_OUTPUT(count, displacement) void *
#define C_TYPE_COUNT(count, displacement) count
#define C_TYPE_COUNTS(count, displacement) const count *
#define C_TYPE_DISPLACEMENTS(count, displacement) const displacement *
#define C_TYPE_ADDRESSES(count, displacement) const MPI_Aint *
#define C_TYPE_TYPES(count, displacement) const MPI_Datatype *
#define C_TYPE_TYPE(count, displacement) MPI_Datatype
#define C_TYPE_OP(count, displacement) MPI_Op
#define C_TYPE_RANK(count, displacement) int

/* For SIGNATURE: a parameter of the plain call, one of the large-count call, and its name alone. */
#define AS_PLAIN_PARAMETER(kind, name, field) C_TYPE_##kind(int, int) name,
#define AS_LARGE_PARAMETER(kind, name, field) C_TYPE_##kind(MPI_Count, MPI_Aint) name,
#define AS_NAME(kind, name, field) name,

/* A function's whole list of parameters, and their names. */
#define PARAMETERS(form, width, groups)                                                                      \
    SIGNATURE(AS_##width##_PARAMETER, groups) TAIL_##form(AS_TAIL_PARAMETER)
#define NAMES(form, groups) SIGNATURE(AS_NAME, groups) TAIL_##form(AS_TAIL_NAME)
#define AS_TAIL_PARAMETER(type, name) type name
#define AS_TAIL_NAME(type, name) name
