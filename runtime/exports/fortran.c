/* The Fortran entry points that would not reach the C ones. Open MPI's three bindings all call PMPI_*
 * directly. MPICH's call MPI_*, except for mpi_f08's calls without a buffer.
 *
 * Every argument comes by reference. An mpi_f08 handle is a structure that holds the integer handle alone, so
 * one signature serves all bindings; there the last argument, ierror, is optional and may be NULL. */
#include "mpi/signature.h"
#include "mpi/symbol.h"
#include "runtime/dispatch.h"
#include "runtime/exports/binding.h"

#include <pthread.h>

typedef MPI_Fint *integer;

/* Under an MPI with another ABI, the call goes on to that library's own `symbol`. */
#define ENTRY(symbol, serve, parameters, arguments)                                                          \
    __attribute__((visibility("default"))) void symbol parameters;                                           \
    void symbol parameters                                                                                   \
    {                                                                                                        \
        static __typeof__(&symbol) _Atomic target;                                                           \
        if (!target)                                                                                         \
            target = binding_is_ours() ? serve : (__typeof__(&symbol))binding_target(#symbol);               \
        target arguments;                                                                                    \
    }

static void finish(int status, integer ierror)
{
    if (ierror)
        *ierror = status;
}

#ifndef OPEN_MPI

/* MPICH's handles are the same integers in both languages. */
#define C_COMM(handle) (handle)
#define PROCEDURE(lower, upper, parameters, arguments, call)                                                 \
    static void serve_##lower parameters                                                                     \
    {                                                                                                        \
        finish(call, ierror);                                                                                \
    }                                                                                                        \
    ENTRY(mpi_##lower##_f08_, serve_##lower, parameters, arguments)

/* Only the collectives without a buffer need an entry point here. */
#define NEEDS_ENTRY_SIZED(...)
#define NEEDS_ENTRY_UNSIZED(...)
#define NEEDS_ENTRY_NO_DATA(...) __VA_ARGS__

#else

_Static_assert(sizeof(MPI_Fint) == sizeof(int), "arrays of counts are passed on without conversion");

static struct {
    __typeof__(PMPI_Comm_f2c) *communicator;
    __typeof__(PMPI_Type_f2c) *type;
    __typeof__(PMPI_Op_f2c) *operation;
    const void *in_place, *bottom; /* Fortran's sentinels are the addresses of common blocks */
} from_fortran;

/* Open MPI defines the one spelling that its Fortran compiler uses. */
static void *find_common_block(const char *const spellings[4])
{
    void *block = NULL;
    for (int i = 0; i < 4 && !block; i++)
        block = mpi_symbol(spellings[i]);
    return block;
}

#define SPELLINGS(lower, upper) ((const char *[]){#lower "_", #lower, #lower "__", #upper})

static void find_conversions(void)
{
    from_fortran.communicator = mpi_symbol("PMPI_Comm_f2c");
    from_fortran.type = mpi_symbol("PMPI_Type_f2c");
    from_fortran.operation = mpi_symbol("PMPI_Op_f2c");
    from_fortran.in_place = find_common_block(SPELLINGS(mpi_fortran_in_place, MPI_FORTRAN_IN_PLACE));
    from_fortran.bottom = find_common_block(SPELLINGS(mpi_fortran_bottom, MPI_FORTRAN_BOTTOM));
}

static pthread_once_t conversions_found = PTHREAD_ONCE_INIT;

static void *c_buffer(void *buffer)
{
    return buffer == from_fortran.in_place ? MPI_IN_PLACE
           : buffer == from_fortran.bottom ? MPI_BOTTOM
                                           : buffer;
}

// clang-format off
#define PROCEDURE(lower, upper, parameters, arguments, call) \
    static void serve_##lower parameters \
    { \
        pthread_once(&conversions_found, find_conversions); \
        finish(call, ierror); \
    } \
    ENTRY(mpi_##lower, serve_##lower, parameters, arguments) \
    ENTRY(mpi_##lower##_, serve_##lower, parameters, arguments) \
    ENTRY(mpi_##lower##__, serve_##lower, parameters, arguments) \
    ENTRY(MPI_##upper, serve_##lower, parameters, arguments) \
    ENTRY(mpi_##lower##_f08_, serve_##lower, parameters, arguments)

// clang-format on

#define C_COMM(handle) from_fortran.communicator(handle)

#define NEEDS_ENTRY_SIZED(...) __VA_ARGS__
#define NEEDS_ENTRY_UNSIZED(...) __VA_ARGS__
#define NEEDS_ENTRY_NO_DATA(...) __VA_ARGS__

/* Converts each kind of argument (see mpi/signature.h) to C. */
#define C_INPUT(name) c_buffer(name)
#define C_OUTPUT(name) c_buffer(name)
#define C_COUNT(name) *(integer)name
#define C_COUNTS(name) name
#define C_DISPLACEMENTS(name) name
#define C_TYPE(name) from_fortran.type(*(integer)name)
#define C_OP(name) from_fortran.operation(*(integer)name)
#define C_RANK(name) *(integer)name

#endif

#define AS_REFERENCE(kind, name, field) void *name,
#define AS_C(kind, name, field) C_##kind(name),
#define X(upper, lower, Name, sizing, groups, ...)                                                           \
    NEEDS_ENTRY_##sizing(PROCEDURE(                                                                          \
        lower, upper, (SIGNATURE(AS_REFERENCE, groups) integer comm, integer ierror),                        \
        (SIGNATURE(AS_NAME, groups) comm, ierror), dispatch_##Name(SIGNATURE(AS_C, groups) C_COMM(*comm))))
COLLECTIVES(X)
