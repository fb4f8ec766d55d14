-- include chosen.part
SELECT cluster, mpi, 'tutti' AS owner, collective AS item, nodes,
       nodes * ppn AS ranks, 'measured' AS basis, max(scratch_bytes + shared_bytes + pinned_bytes) AS total_bytes,
       scratch_bytes, shared_bytes, pinned_bytes, cpu
FROM chosen k CROSS JOIN timings t ON t.id = k.winner_id WHERE buffers = 'host'
GROUP BY cluster_id, collective, nodes, ppn
UNION ALL
SELECT r.cluster, r.mpi, 'mpi', m.setting, NULL, m.ranks, m.basis, m.traffic_pss_bytes, NULL, NULL, NULL, r.cpu
FROM mpi_memory m JOIN runs r USING (run)
WHERE run IN (SELECT max(run) FROM mpi_memory JOIN runs USING (run)
              WHERE ifnull(run = :run, 1) AND ifnull(cluster = :cluster, 1) AND selects(mpi, :mpi) AND selects(cpu, :cpu)
              GROUP BY cluster, mpi, cpu)
  AND coalesce(:collective, :buffers, :nodes, :ppn, :bytes) IS NULL
ORDER BY cluster, mpi, cpu, owner DESC, item, ranks
