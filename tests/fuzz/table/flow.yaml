tutti_table: 1
cluster: {name: "a: b", cpu: AMD EPYC 7763, mpi: MPICH 4.0.2, tuned: 2026-12-25}
memory: 64MiB
topology: site.fabric
collectives:
  alltoall:
    - nodes: [2, 16]
      ppn: [1, 8]
      rules:
        - {up_to: 512B, algorithm: bruck, radix: 4, speedup: 1.9}
        - {up_to: max, algorithm: native}
    - {nodes: [17, max], rules: [{algorithm: "shift:chunk=1.5K"}]}
