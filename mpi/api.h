/* The application's MPI library, found at run time. libtutti.so links to no MPI, so that it can be preloaded
 * into any program and never brings a second MPI in. Code that ends up in it calls `mpi.Send(...)`, which is
 * PMPI_Send, and takes handles from `mpi` too, because Open MPI's are addresses of its variables. */
#pragma once

#include "base/error.h"

#include <mpi.h>

// clang-format off
#define MPI_API_COLLECTIVES(X) \
    X(Bcast) X(Reduce) X(Allreduce) X(Allgather) X(Alltoall) X(Alltoallv) X(Reduce_scatter_block) X(Gather) \
    X(Scatter) X(Allgatherv) X(Gatherv) X(Scatterv) X(Reduce_scatter)

#define MPI_API_FUNCTIONS(X) \
    MPI_API_COLLECTIVES(X) X(Barrier) \
    X(Send) X(Recv) X(Isend) X(Issend) X(Irecv) X(Sendrecv) \
    X(Wait) X(Waitall) X(Waitany) X(Test) X(Iprobe) X(Probe) \
    X(Pack) X(Unpack) X(Status_set_elements_x) X(Get_count) X(Get_elements_x) X(Reduce_local) \
    X(Comm_rank) X(Comm_size) X(Comm_test_inter)  X(Comm_split) X(Comm_split_type) X(Comm_free) \
    X(Comm_remote_size) X(Comm_create_keyval) X(Comm_get_attr) X(Comm_set_attr) \
    X(Comm_idup) X(Comm_disconnect) X(Comm_group) X(Group_difference) X(Group_size) X(Group_free) \
    X(Comm_get_errhandler) X(Comm_set_errhandler) X(Comm_call_errhandler) X(Errhandler_free) \
    X(Type_size_x) X(Type_get_extent_x) X(Type_get_true_extent_x) X(Type_get_envelope) X(Type_get_contents) \
    X(Type_create_keyval) X(Type_get_attr) X(Type_set_attr) \
    X(Type_contiguous) X(Type_create_struct) X(Type_commit) X(Type_free) \
    X(Initialized) X(Finalized) X(Query_thread) X(Get_library_version) X(Get_processor_name)

#define MPI_API_HANDLES(X) \
    X(MPI_Comm, COMM_NULL) X(MPI_Comm, COMM_WORLD) X(MPI_Info, INFO_NULL) X(MPI_Errhandler, ERRORS_RETURN) \
    X(MPI_Request, REQUEST_NULL) X(MPI_Datatype, DATATYPE_NULL) X(MPI_Datatype, BYTE) X(MPI_Datatype, PACKED) \
    X(MPI_Datatype, INT) X(MPI_Datatype, INT64_T) X(MPI_Op, MAX) X(MPI_Op, MIN) X(MPI_Op, BOR) \
    X(MPI_Op, OP_NULL)
// clang-format on

struct mpi_api {
#define X(name) __typeof__(PMPI_##name) *name;
    MPI_API_FUNCTIONS(X)
#undef X
#if MPI_VERSION >= 4
#define X(name) __typeof__(PMPI_##name##_c) *name##_c;
    MPI_API_COLLECTIVES(X)
    X(Type_get_envelope)
#undef X
#endif
#define X(type, name) type name;
    MPI_API_HANDLES(X)
#undef X
};

extern __attribute__((visibility("hidden"))) struct mpi_api mpi;

/* Fills `mpi`. Fails if no MPI is loaded, or one with another ABI. Safe to repeat, from any thread. */
bool mpi_api_bind(struct error *error);

/* A function or variable of any loaded library other than Tutti, however it was opened, or NULL. */
void *mpi_api_symbol(const char *name);

/* MPI_TYPE_NULL_COPY_FN, which in some MPIs is a symbol of the library. */
int mpi_api_copy_no_type_attribute(MPI_Datatype type, int key, void *extra, void *value, void *copy,
                                   int *copied);
