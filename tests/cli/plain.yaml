# A table like those that tuning writes, for one node: several algorithms per collective, the MPI's own among them.
tutti_table: 1
collectives:
  barrier: [{nodes: 1, rules: [{algorithm: shm_dissemination}]}]
  bcast:
    - nodes: 1
      rules: &rooted
        - {up_to: 1KiB, algorithm: shm_inline}
        - {up_to: 32KiB, algorithm: shm_streamed, chunk: 2KiB}
        - {up_to: 256KiB, algorithm: shm_direct}
        - {up_to: 1MiB, algorithm: native}
        - {up_to: max, algorithm: shm_streamed}
  gather: [{nodes: 1, rules: *rooted}]
  scatter: [{nodes: 1, rules: *rooted}]
  allgather: [{nodes: 1, rules: *rooted}]
  allgatherv: [{nodes: 1, rules: *rooted}]
  alltoall: [{nodes: 1, rules: *rooted}]
  reduce: [{nodes: 1, rules: *rooted}]
  reduce_scatter: [{nodes: 1, rules: *rooted}]
  reduce_scatter_block: [{nodes: 1, rules: *rooted}]
  allreduce:
    - nodes: 1
      rules:
        - {up_to: 1KiB, algorithm: shm_inline}
        - {up_to: 8KiB, algorithm: shm_tree, radix: 3}
        - {up_to: 256KiB, algorithm: shm_direct}
        - {up_to: 1MiB, algorithm: native}
        - {up_to: max, algorithm: shm_sliced_streamed}
  alltoallv: [{nodes: 1, rules: [{algorithm: shm_letters_streamed}]}]
  gatherv: [{nodes: 1, rules: [{algorithm: shm_letters}]}]
  scatterv: [{nodes: 1, rules: [{algorithm: shm_letters}]}]
  alltoallw: [{nodes: 1, rules: [{algorithm: shm_letters}]}]
  scan:
    - nodes: 1
      rules: &scan
        - {up_to: 1KiB, algorithm: shm_inline}
        - {up_to: 256KiB, algorithm: shm_streamed}
        - {up_to: 1MiB, algorithm: native}
        - {up_to: max, algorithm: shm_chunked}
  exscan: [{nodes: 1, rules: *scan}]
  ibarrier: [{nodes: 1, rules: [{algorithm: shm_posted}]}]
  ibcast: &sized
    - nodes: 1
      rules:
        - {up_to: 128B, algorithm: shm_posted}
        - {up_to: 1MiB, algorithm: shm_posted_streamed, chunk: 8KiB}
        - {up_to: max, algorithm: native}
  ireduce: *sized
  iallreduce: *sized
  iallgather: *sized
  ialltoall: *sized
  ireduce_scatter_block: *sized
  igather: *sized
  iscatter: *sized
  iallgatherv: *sized
  ireduce_scatter: *sized
  iscan: *sized
  iexscan: *sized
  ialltoallv: &unsized [{nodes: 1, rules: [{algorithm: shm_posted_streamed, eager: 128KiB}]}]
  igatherv: *unsized
  iscatterv: *unsized
  ialltoallw: *unsized
  neighbor_allgather: *unsized
  neighbor_allgatherv: *unsized
  neighbor_alltoall: *unsized
  neighbor_alltoallv: *unsized
  neighbor_alltoallw: *unsized
  ineighbor_allgather: *unsized
  ineighbor_allgatherv: *unsized
  ineighbor_alltoall: *unsized
  ineighbor_alltoallv: *unsized
  ineighbor_alltoallw: *unsized
