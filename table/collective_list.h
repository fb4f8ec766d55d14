/* The list of the collectives that Tutti serves. The enumeration, the traits, the C, large-count and Fortran
 * entry points, the call to the MPI's own collective and the tuner's workload are all generated from it.
 *
 * Each row stands for the blocking, non-blocking and persistent forms.
 *
 * To add a collective, add a row here and list its algorithms in algos/NAME/algorithms.c. The columns are:
 *
 *   1 to 3   the name, in three spellings
 *   4        SIZED if all ranks know the call's size, UNSIZED if they do not, NO_DATA if it has no buffers
 *   5        the arguments before the communicator, as three groups from mpi/signature.h
 *   the rest fields of struct collective_traits */
#pragma once

// clang-format off
#define COLLECTIVES(X) \
    X(BARRIER, barrier, Barrier, NO_DATA, (none, none, none), .input = BUFFER_NONE) \
    X(BCAST, bcast, Bcast, SIZED, (buffer, none, root), \
      .input = BUFFER_ONE, .output = BUFFER_ONE, .input_at_root_only = true) \
    X(REDUCE, reduce, Reduce, SIZED, (operands, op, root), \
      .input = BUFFER_ONE, .output = BUFFER_ONE, .output_at_root_only = true, .reduces = true) \
    X(ALLREDUCE, allreduce, Allreduce, SIZED, (operands, op, none), \
      .input = BUFFER_ONE, .output = BUFFER_ONE, .reduces = true) \
    X(ALLGATHER, allgather, Allgather, SIZED, (send, receive, none), \
      .input = BUFFER_ONE, .output = BUFFER_EACH) \
    X(ALLTOALL, alltoall, Alltoall, SIZED, (send, receive, none), \
      .input = BUFFER_EACH, .output = BUFFER_EACH) \
    X(ALLTOALLV, alltoallv, Alltoallv, UNSIZED, (send_v, receive_v, none), \
      .input = BUFFER_VARYING, .output = BUFFER_VARYING, .has_size_classes = true) \
    X(REDUCE_SCATTER_BLOCK, reduce_scatter_block, Reduce_scatter_block, SIZED, (operands, op, none), \
      .input = BUFFER_EACH, .output = BUFFER_ONE, .reduces = true) \
    X(GATHER, gather, Gather, SIZED, (send, receive, root), \
      .input = BUFFER_ONE, .output = BUFFER_EACH, .output_at_root_only = true) \
    X(SCATTER, scatter, Scatter, SIZED, (send, receive, root), \
      .input = BUFFER_EACH, .output = BUFFER_ONE, .input_at_root_only = true) \
    X(ALLGATHERV, allgatherv, Allgatherv, SIZED, (send, receive_v, none), \
      .input = BUFFER_ONE, .output = BUFFER_VARYING) \
    X(GATHERV, gatherv, Gatherv, UNSIZED, (send, receive_v, root), \
      .input = BUFFER_ONE, .output = BUFFER_VARYING, .output_at_root_only = true, .has_size_classes = true) \
    X(SCATTERV, scatterv, Scatterv, UNSIZED, (send_v, receive, root), \
      .input = BUFFER_VARYING, .output = BUFFER_ONE, .input_at_root_only = true, .has_size_classes = true) \
    X(REDUCE_SCATTER, reduce_scatter, Reduce_scatter, SIZED, (operands_v, op, none), \
      .input = BUFFER_VARYING, .output = BUFFER_ONE, .reduces = true) \
    X(SCAN, scan, Scan, SIZED, (operands, op, none), \
      .input = BUFFER_ONE, .output = BUFFER_ONE, .reduces = true, .prefix = PREFIX_INCLUSIVE) \
    X(EXSCAN, exscan, Exscan, SIZED, (operands, op, none), \
      .input = BUFFER_ONE, .output = BUFFER_ONE, .reduces = true, .prefix = PREFIX_EXCLUSIVE) \
    X(ALLTOALLW, alltoallw, Alltoallw, UNSIZED, (send_w, receive_w, none), \
      .input = BUFFER_VARYING, .output = BUFFER_VARYING, .lists_types = true) \
    X(NEIGHBOR_ALLGATHER, neighbor_allgather, Neighbor_allgather, UNSIZED, (send, receive, none), \
      .input = BUFFER_ONE, .output = BUFFER_EACH, .among_neighbours = true) \
    X(NEIGHBOR_ALLGATHERV, neighbor_allgatherv, Neighbor_allgatherv, UNSIZED, (send, receive_v, none), \
      .input = BUFFER_ONE, .output = BUFFER_VARYING, .among_neighbours = true) \
    X(NEIGHBOR_ALLTOALL, neighbor_alltoall, Neighbor_alltoall, UNSIZED, (send, receive, none), \
      .input = BUFFER_EACH, .output = BUFFER_EACH, .among_neighbours = true) \
    X(NEIGHBOR_ALLTOALLV, neighbor_alltoallv, Neighbor_alltoallv, UNSIZED, (send_v, receive_v, none), \
      .input = BUFFER_VARYING, .output = BUFFER_VARYING, .among_neighbours = true) \
    X(NEIGHBOR_ALLTOALLW, neighbor_alltoallw, Neighbor_alltoallw, UNSIZED, (send_far, receive_far, none), \
      .input = BUFFER_VARYING, .output = BUFFER_VARYING, .among_neighbours = true, .lists_types = true)
// clang-format on

/* Expands to its other arguments unless `sizing` is NO_DATA. Such a collective has no large-count form. */
#define IF_HAS_DATA(sizing, ...) IF_HAS_DATA_##sizing(__VA_ARGS__)
#define IF_HAS_DATA_SIZED(...) __VA_ARGS__
#define IF_HAS_DATA_UNSIZED(...) __VA_ARGS__
#define IF_HAS_DATA_NO_DATA(...)
