/* The MPI functions that the profiler intercepts. front/ is compiled a second time with this header first,
 * which makes libtutti-profile.so: the same front, with these entries and with the profiler as its back end.
 * So jobs that are not being profiled pay nothing for them. */
#pragma once

#define BACK_END_STEM "profiler"

// clang-format off
/* Every collective of MPI: its name in two spellings, and the numbers of arguments of its blocking,
 * non-blocking and persistent forms. The blocking forms of the first list are in table/collective_list.h. */
#define SERVED_COLLECTIVES(C, X) \
    C(X, Barrier, barrier, 1, 2, 3) C(X, Bcast, bcast, 5, 6, 7) C(X, Reduce, reduce, 7, 8, 9) \
    C(X, Allreduce, allreduce, 6, 7, 8) C(X, Allgather, allgather, 7, 8, 9) C(X, Alltoall, alltoall, 7, 8, 9) \
    C(X, Alltoallv, alltoallv, 9, 10, 11) C(X, Reduce_scatter_block, reduce_scatter_block, 6, 7, 8) \
    C(X, Gather, gather, 8, 9, 10) C(X, Scatter, scatter, 8, 9, 10) C(X, Allgatherv, allgatherv, 8, 9, 10) \
    C(X, Gatherv, gatherv, 9, 10, 11) C(X, Scatterv, scatterv, 9, 10, 11) \
    C(X, Reduce_scatter, reduce_scatter, 6, 7, 8)
#define OTHER_COLLECTIVES(C, X) \
    C(X, Scan, scan, 6, 7, 8) C(X, Exscan, exscan, 6, 7, 8) C(X, Alltoallw, alltoallw, 9, 10, 11) \
    C(X, Neighbor_allgather, neighbor_allgather, 7, 8, 9) C(X, Neighbor_allgatherv, neighbor_allgatherv, 8, 9, 10) \
    C(X, Neighbor_alltoall, neighbor_alltoall, 7, 8, 9) C(X, Neighbor_alltoallv, neighbor_alltoallv, 9, 10, 11) \
    C(X, Neighbor_alltoallw, neighbor_alltoallw, 9, 10, 11)

#define BLOCKING_ROWS(X, Name, name, count, with_request, with_info) X(Name, count) X(Name##_c, count)
#define REQUEST_ROWS(X, Name, name, count, with_request, with_info) \
    X(I##name, with_request) X(I##name##_c, with_request) X(Name##_init, with_info) X(Name##_init_c, with_info)

#define ENTRY_POINTS(X) \
    X(Init, 2) X(Init_thread, 4) X(Finalize, 0) X(Comm_free, 1) X(Comm_disconnect, 1) \
    X(Wait, 2) X(Waitall, 3) X(Waitany, 4) X(Waitsome, 5) X(Test, 3) X(Testall, 4) X(Testany, 5) X(Testsome, 5) \
    X(Start, 1) X(Startall, 2) X(Request_free, 1) \
    OTHER_COLLECTIVES(BLOCKING_ROWS, X) SERVED_COLLECTIVES(REQUEST_ROWS, X) OTHER_COLLECTIVES(REQUEST_ROWS, X)
// clang-format on

#define WORDS_11 WORDS_10, word a11
#define NAMES_11 NAMES_10, a11
