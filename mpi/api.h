/* The application's MPI library, found at run time.
 *
 * A back end links to no MPI, so that it serves every library of its ABI and never loads a second one.
 * Code that ends up in it calls `mpi.Send(...)`, which is PMPI_Send. It takes predefined handles from `mpi`
 * too, because Open MPI's are the addresses of variables in the library. */
#pragma once

#include "base/error.h"
#include "mpi/signature.h"

#include <mpi.h>

// clang-format off
/* The functions that are bound besides the collectives. */
#define MPI_API_FUNCTIONS(X) \
    X(Send) X(Recv) X(Isend) X(Issend) X(Irecv) X(Test) X(Iprobe) X(Status_set_elements_x) X(Get_count) \
    X(Grequest_start) X(Grequest_complete) X(Start) X(Cancel) X(Test_cancelled) X(Request_free) X(Request_get_status) \
    X(Wait) X(Waitall) X(Waitany) X(Waitsome) X(Testall) X(Testany) X(Testsome) X(Startall) \
    X(Reduce_local) X(Op_commutative) X(Op_free) \
    X(Topo_test) X(Cartdim_get) X(Cart_shift) X(Graph_neighbors_count) X(Graph_neighbors) \
    X(Dist_graph_neighbors_count) X(Dist_graph_neighbors) \
    X(Comm_rank) X(Comm_size) X(Comm_test_inter) X(Comm_remote_size) X(Comm_group) X(Comm_create_group) \
    X(Comm_split) X(Comm_split_type) X(Comm_free) X(Comm_create_keyval) X(Comm_get_attr) X(Comm_set_attr) \
    X(Group_translate_ranks) X(Group_free) \
    X(Comm_get_errhandler) X(Comm_set_errhandler) X(Comm_call_errhandler) X(Errhandler_free) \
    X(Type_size_x) X(Type_get_extent_x) X(Type_get_true_extent_x) X(Type_get_envelope) X(Type_get_contents) \
    X(Type_create_keyval) X(Type_get_attr) X(Type_set_attr) \
    X(Type_create_hvector) X(Type_create_struct) X(Type_commit) X(Type_free) \
    X(Initialized) X(Finalized) X(Query_thread) X(Abort) X(Error_class) \
    X(Get_library_version) X(Get_processor_name)

#define MPI_API_HANDLES(X) \
    X(MPI_Comm, COMM_NULL) X(MPI_Comm, COMM_WORLD) X(MPI_Comm, COMM_SELF) X(MPI_Info, INFO_NULL) \
    X(MPI_Errhandler, ERRORS_RETURN) X(MPI_Request, REQUEST_NULL) X(MPI_Datatype, DATATYPE_NULL) \
    X(MPI_Datatype, BYTE) X(MPI_Datatype, INT) X(MPI_Datatype, INT64_T) \
    X(MPI_Op, MAX) X(MPI_Op, MIN) X(MPI_Op, BOR) X(MPI_Op, OP_NULL) X(MPI_Op, REPLACE) X(MPI_Op, NO_OP)
// clang-format on

/* A back end that was built with an older header still serves MPI 4's calls. */
#if MPI_VERSION < 4
int PMPI_Type_get_envelope_c(MPI_Datatype, MPI_Count *, MPI_Count *, MPI_Count *, MPI_Count *, int *);
int PMPI_Type_get_contents_c(MPI_Datatype, MPI_Count, MPI_Count, MPI_Count, MPI_Count, int *, MPI_Aint *,
                             MPI_Count *, MPI_Datatype *);
#endif

struct mpi_api {
#define FUNCTION(name) __typeof__(PMPI_##name) *name;
#define FORM(Name, upper, form, width, groups) int (*Name)(PARAMETERS(form, width, groups));
    MPI_API_FUNCTIONS(FUNCTION)
    COLLECTIVES(FORMS_OF)
    FUNCTION(Type_get_envelope_c)
    FUNCTION(Type_get_contents_c)
    __typeof__(PMPI_Testall) *Request_get_status_all; /* these three are MPI 4.1's */
    __typeof__(PMPI_Testany) *Request_get_status_any;
    __typeof__(PMPI_Testsome) *Request_get_status_some;
#undef FORM
#undef FUNCTION
#define X(type, name) type name;
    MPI_API_HANDLES(X)
#undef X
};

extern __attribute__((visibility("hidden"))) struct mpi_api mpi;

/* Fills `mpi`. The loaded MPI must have the ABI of this build; it fails if that lacks a function. Safe to
 * repeat, from any thread. */
bool mpi_api_bind(struct error *error);

/* MPI_COMM_NULL_COPY_FN and MPI_TYPE_NULL_COPY_FN, which in some MPIs are symbols of the library. */
int mpi_api_copy_no_attribute(MPI_Comm communicator, int key, void *extra, void *value, void *copy,
                              int *copied);
int mpi_api_copy_no_type_attribute(MPI_Datatype type, int key, void *extra, void *value, void *copy,
                                   int *copied);

/* Whether an error code has the class MPI_ERR_TRUNCATE. */
static inline bool mpi_api_is_truncation(int status)
{
    int class = MPI_SUCCESS;
    return status != MPI_SUCCESS && mpi.Error_class(status, &class) == MPI_SUCCESS &&
           class == MPI_ERR_TRUNCATE;
}

/* Whether MPI_COMM_WORLD exists now. A program that uses sessions may have none. */
bool mpi_api_has_world(void);

/* Comes between a message and an abort, at which a launcher may drop output that it has not read yet. It
 * needs no binding. */
void mpi_api_let_output_pass(void);

/* Ends the whole job, after a message has been printed. */
_Noreturn void mpi_api_abort(void);
