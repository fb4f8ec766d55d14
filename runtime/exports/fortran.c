/* The Fortran entry points that would not reach the C ones. Open MPI's three bindings all call PMPI_*
 * directly. MPICH's call MPI_*, except for mpi_f08's calls without a buffer.
 *
 * Every argument comes by reference. An mpi_f08 handle is a structure that holds the integer handle alone, so
 * one signature serves all bindings; there the last argument, ierror, is optional and may be NULL. */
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

static void serve_barrier(integer comm, integer ierror)
{
    finish(dispatch_Barrier(MPI_Comm_f2c(*comm)), ierror);
}

ENTRY(mpi_barrier_f08_, serve_barrier, (integer comm, integer ierror), (comm, ierror))

/* MPICH's handles are the same integers in both languages. */
#define C_COMM(handle) (handle)
#define FORTRAN_COMM(handle) (handle)
#define FORTRAN_REQUEST(handle) (handle)
#define PROCEDURE(lower, upper, parameters, arguments, call)                                                 \
    static void serve_##lower parameters                                                                     \
    {                                                                                                        \
        finish(call, ierror);                                                                                \
    }                                                                                                        \
    ENTRY(mpi_##lower##_f08_, serve_##lower, parameters, arguments)

#else

_Static_assert(sizeof(MPI_Fint) == sizeof(int), "arrays of counts are passed on without conversion");

static struct {
    __typeof__(PMPI_Comm_f2c) *communicator;
    __typeof__(PMPI_Type_f2c) *type;
    __typeof__(PMPI_Op_f2c) *operation;
    __typeof__(PMPI_Comm_c2f) *communicator_back;
    __typeof__(PMPI_Request_c2f) *request_back;
    const void *in_place, *bottom; /* Fortran's sentinels are the addresses of common blocks */
} from_fortran;

/* Open MPI defines the one spelling that its Fortran compiler uses. */
static void *find_common_block(const char *const spellings[4])
{
    void *block = NULL;
    for (int i = 0; i < 4 && !block; i++)
        block = mpi_api_symbol(spellings[i]);
    return block;
}

#define SPELLINGS(lower, upper) ((const char *[]){#lower "_", #lower, #lower "__", #upper})

static void find_conversions(void)
{
    from_fortran.communicator = mpi_api_symbol("PMPI_Comm_f2c");
    from_fortran.communicator_back = mpi_api_symbol("PMPI_Comm_c2f");
    from_fortran.request_back = mpi_api_symbol("PMPI_Request_c2f");
    from_fortran.type = mpi_api_symbol("PMPI_Type_f2c");
    from_fortran.operation = mpi_api_symbol("PMPI_Op_f2c");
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

/* Groups of arguments, each as it is declared, passed on to Fortran, and converted to C. */
#define EQUAL(x)            void *x, integer x##_count, integer x##_type
#define PASS_EQUAL(x)       x, x##_count, x##_type
#define C_EQUAL(x)          c_buffer(x), *x##_count, from_fortran.type(*x##_type)
#define VARYING(x)          void *x, integer x##_counts, integer x##_offsets, integer x##_type
#define PASS_VARYING(x)     x, x##_counts, x##_offsets, x##_type
#define C_VARYING(x)        c_buffer(x), x##_counts, x##_offsets, from_fortran.type(*x##_type)
#define REDUCTION           void *in, void *out, integer count, integer type, integer op
#define PASS_REDUCTION      in, out, count, type, op
#define C_REDUCTION(count)  c_buffer(in), c_buffer(out), count, from_fortran.type(*type), from_fortran.operation(*op)
#define UNROOTED            integer comm, integer ierror
#define PASS_UNROOTED       comm, ierror
#define C_UNROOTED          from_fortran.communicator(*comm)
#define ROOTED              integer root, UNROOTED
#define PASS_ROOTED         root, PASS_UNROOTED
#define C_ROOTED            *root, C_UNROOTED

#define MOVES(lower, upper, name, input, output, ending) \
    PROCEDURE(lower, upper, (input(in), output(out), ending), (PASS_##input(in), PASS_##output(out), PASS_##ending), \
               dispatch_##name(C_##input(in), C_##output(out), C_##ending))
#define REDUCES(lower, upper, name, count, ending) \
    PROCEDURE(lower, upper, (REDUCTION, ending), (PASS_REDUCTION, PASS_##ending), \
               dispatch_##name(C_REDUCTION(count), C_##ending))

PROCEDURE(barrier, BARRIER, (UNROOTED), (PASS_UNROOTED), dispatch_Barrier(C_UNROOTED))
PROCEDURE(bcast, BCAST, (EQUAL(data), ROOTED), (PASS_EQUAL(data), PASS_ROOTED), dispatch_Bcast(C_EQUAL(data), C_ROOTED))
MOVES(allgather,  ALLGATHER,  Allgather,  EQUAL,   EQUAL,   UNROOTED)
MOVES(allgatherv, ALLGATHERV, Allgatherv, EQUAL,   VARYING, UNROOTED)
MOVES(alltoall,   ALLTOALL,   Alltoall,   EQUAL,   EQUAL,   UNROOTED)
MOVES(alltoallv,  ALLTOALLV,  Alltoallv,  VARYING, VARYING, UNROOTED)
MOVES(gather,     GATHER,     Gather,     EQUAL,   EQUAL,   ROOTED)
MOVES(gatherv,    GATHERV,    Gatherv,    EQUAL,   VARYING, ROOTED)
MOVES(scatter,    SCATTER,    Scatter,    EQUAL,   EQUAL,   ROOTED)
MOVES(scatterv,   SCATTERV,   Scatterv,   VARYING, EQUAL,   ROOTED)
REDUCES(reduce,               REDUCE,               Reduce,               *count, ROOTED)
REDUCES(allreduce,            ALLREDUCE,            Allreduce,            *count, UNROOTED)
REDUCES(reduce_scatter_block, REDUCE_SCATTER_BLOCK, Reduce_scatter_block, *count, UNROOTED)
REDUCES(reduce_scatter,       REDUCE_SCATTER,       Reduce_scatter,       count,  UNROOTED)
// clang-format on

#define C_COMM(handle) from_fortran.communicator(handle)
#define FORTRAN_COMM(handle) from_fortran.communicator_back(handle)
#define FORTRAN_REQUEST(handle) from_fortran.request_back(handle)

#endif

static int release(__typeof__(dispatch_Comm_free) *dispatch, integer comm)
{
    MPI_Comm handle = C_COMM(*comm);
    const int status = dispatch(&handle);
    if (status == MPI_SUCCESS)
        *comm = FORTRAN_COMM(handle);
    return status;
}

static int start_duplicate(integer comm, integer child, integer request)
{
    MPI_Comm c_child;
    MPI_Request c_request;
    const int status = dispatch_Comm_idup(C_COMM(*comm), &c_child, &c_request);
    if (status == MPI_SUCCESS) {
        *child = FORTRAN_COMM(c_child);
        *request = FORTRAN_REQUEST(c_request);
    }
    return status;
}

// clang-format off
PROCEDURE(comm_free, COMM_FREE, (integer comm, integer ierror), (comm, ierror), release(dispatch_Comm_free, comm))
PROCEDURE(comm_disconnect, COMM_DISCONNECT, (integer comm, integer ierror), (comm, ierror),
          release(dispatch_Comm_disconnect, comm))
PROCEDURE(comm_idup, COMM_IDUP, (integer comm, integer child, integer request, integer ierror),
          (comm, child, request, ierror), start_duplicate(comm, child, request))
// clang-format on
