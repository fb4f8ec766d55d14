---
Tutti_Table: "1"
collectives:
  MPI_Bcast:
  - &entry
    nodes: 1
    rules:
    - &rule
      up_to: 64 kb # small
      algorithm: Chain
    - <<: *rule
      up_to: '1M'
device:
  reduce: [*entry]
