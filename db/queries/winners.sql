-- include chosen.part
SELECT run, cluster, mpi, buffers, collective, nodes, ppn, bytes, choice, seconds,
       seconds * speedup AS native_seconds, speedup, cpu
FROM chosen k CROSS JOIN timings t ON t.id = k.winner_id
WHERE ifnull(algorithm = :algorithm, 1)
ORDER BY cluster_id, buffers DESC, collective, nodes, ppn, bytes
