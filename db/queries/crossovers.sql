-- include chosen.part
, steps AS (
    SELECT cluster_id, cluster, mpi, cpu, buffers, collective, nodes, ppn, bytes, choice, algorithm,
           lag(bytes) OVER sizes AS earlier_bytes, lag(choice) OVER sizes AS earlier_choice,
           lag(algorithm) OVER sizes AS earlier_algorithm
    FROM chosen k CROSS JOIN timings t ON t.id = k.winner_id
    WINDOW sizes AS (PARTITION BY cluster_id, buffers, collective, nodes, ppn ORDER BY bytes)
)
SELECT cluster, mpi, buffers, collective, nodes, ppn, earlier_bytes AS below_bytes, bytes AS above_bytes,
       earlier_choice AS below, choice AS above, cpu
FROM steps
WHERE choice <> earlier_choice AND ifnull(:algorithm IN (algorithm, earlier_algorithm), 1)
