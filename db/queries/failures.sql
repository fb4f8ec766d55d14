SELECT run, cluster, mpi, family, buffers, collective, nodes, ppn, choice, status, min(bytes) AS first_bytes, cpu
FROM measurements
WHERE status <> 'ok' AND ifnull(cluster = :cluster, 1) AND ifnull(run = :run, 1)
  AND selects(mpi, :mpi) AND selects(cpu, :cpu)
  AND ifnull(collective = :collective, 1) AND ifnull(algorithm = :algorithm, 1)
GROUP BY run, family, buffers, collective, nodes, ppn, choice, status
