SELECT r.run, r.cluster, r.mpi, r.command, r.started, r.status, r.nodes, r.ranks, ifnull(d.cases, 0) AS cases,
       d.speedup, r.cpu
FROM runs r LEFT JOIN (
    SELECT k.run_id, count(*) AS cases, geomean(t.speedup) AS speedup
    FROM cases k CROSS JOIN timings t ON t.id = k.winner_id
    WHERE k.family = 'tutti' AND k.buffers = ifnull(:buffers, 'host') GROUP BY k.run_id
) d ON d.run_id = r.run
WHERE ifnull(r.cluster = :cluster, 1) AND ifnull(r.run = :run, 1) AND selects(r.mpi, :mpi) AND selects(r.cpu, :cpu)
ORDER BY r.run
