# A Tutti decision table. A call takes the first rule that its size fits; native is the MPI's own
# collective, and speedup was measured against it. After an edit, check it with 'tutti verify'.
tutti_table: 1
cluster: {name: example, cpu: AMD EPYC, mpi: MPICH 4.0.2, tuned: 2026-12-30}
memory: 32MiB  # the most that Tutti keeps a rank
topology: site.fabric
collectives:
  barrier:                # one rule for every size
    - nodes: 1
      ppn: 2
      rules:
        - {up_to: max, algorithm: shm_dissemination, radix: 2, speedup: 9.7}
  bcast:                  # sizes are bytes of the whole vector
    - nodes: 1
      ppn: 2
      rules:
        - {up_to: 512B, algorithm: shm_inline, speedup: 5.38}
        - {up_to: 32KiB, algorithm: shm_streamed, chunk: 2KiB, speedup: 3.22}
        - {up_to: max, algorithm: shm_streamed, chunk: 8KiB, speedup: 2.67}
  allreduce:              # sizes are bytes of the whole vector
    - nodes: 1
      ppn: 2
      rules:
        - {up_to: 2KiB, algorithm: shm_inline, speedup: 5.78}
        - {up_to: 32KiB, algorithm: shm_streamed, chunk: 32KiB, speedup: 3.25}
        - {up_to: max, algorithm: shm_sliced_streamed, chunk: 128KiB, speedup: 2.88}
  gatherv:                # one rule for every size
    - nodes: 1
      ppn: 2
      rules:
        - {up_to: max, algorithm: shm_letters_streamed, chunk: 8KiB, eager: 256KiB, speedup: 2.39}
