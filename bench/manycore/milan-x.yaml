# For the model of one EPYC 7773X; see bench/manycore/run. Chosen by the model, and never timed.
tutti_table: 1
collectives:
  barrier:
    - nodes: 1
      ppn: 64
      rules:
        - {up_to: max, algorithm: shm_levels, radix: 8}
  bcast:
    - nodes: 1
      ppn: 64
      rules:
        - {up_to: 112B, algorithm: shm_levels, radix: 8}
        - {up_to: 4KiB, algorithm: shm_levels_inline, radix: 8}
        - {up_to: max, algorithm: shm_levels_chunked, radix: 8}
  reduce:
    - nodes: 1
      ppn: 64
      rules:
        - {up_to: 56B, algorithm: shm_levels, radix: 8}
        - {up_to: 4KiB, algorithm: shm_levels_inline, radix: 8}
        - {up_to: max, algorithm: shm_levels_chunked, radix: 8}
  allreduce:
    - nodes: 1
      ppn: 64
      rules:
        - {up_to: 56B, algorithm: shm_levels, radix: 8}
        - {up_to: 4KiB, algorithm: shm_levels_inline, radix: 8}
        - {up_to: max, algorithm: shm_levels_chunked, radix: 8}
  allgather:
    - nodes: 1
      ppn: 64
      rules:
        - {up_to: 128B, algorithm: shm_levels, radix: 8}
        - {up_to: max, algorithm: shm_levels_chunked}
  alltoall:
    - nodes: 1
      ppn: 64
      rules:
        - {up_to: 32B, algorithm: shm_levels_inline, radix: 8}
        - {up_to: max, algorithm: shm_chunked}
  alltoallv:
    - nodes: 1
      ppn: 64
      rules:
        - {up_to: max, algorithm: shm_levels, radix: 8}
  reduce_scatter_block:
    - nodes: 1
      ppn: 64
      rules:
        - {up_to: 64B, algorithm: shm_levels_inline, radix: 8}
        - {up_to: max, algorithm: shm_levels_chunked, radix: 8}
  gather:
    - nodes: 1
      ppn: 64
      rules:
        - {up_to: 56B, algorithm: shm_levels, radix: 8}
        - {up_to: max, algorithm: shm_chunked}
  gatherv:
    - nodes: 1
      ppn: 64
      rules:
        - {up_to: max, algorithm: shm_levels, radix: 8}
  scatter:
    - nodes: 1
      ppn: 64
      rules:
        - {up_to: 16B, algorithm: shm_levels, radix: 8}
        - {up_to: max, algorithm: shm_chunked}
