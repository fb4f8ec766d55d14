-- Without run numbers: the last run that decided anything, and the last before it that decided one of the same
-- cases under the same cluster name. One with the same processor and make of MPI comes first.
WITH last AS (
    SELECT max(run) AS run, cluster, cpu, mpi FROM runs
    WHERE ifnull(cluster = :cluster, 1) AND selects(mpi, :mpi) AND selects(cpu, :cpu)
      AND EXISTS (SELECT 1 FROM cases WHERE run_id = run AND family = 'tutti' AND winner_id IS NOT NULL)
), earlier AS (
    SELECT r.run FROM last JOIN runs r ON r.cluster = last.cluster AND r.run < last.run
    WHERE selects(r.mpi, :mpi) AND selects(r.cpu, :cpu) AND EXISTS (
        SELECT 1 FROM cases b CROSS JOIN cases a USING (family, buffers, collective, nodes, ppn, bytes)
        WHERE b.run_id = r.run AND a.run_id = last.run AND b.family = 'tutti' AND b.winner_id IS NOT NULL)
    ORDER BY r.cpu = last.cpu DESC, rtrim(r.mpi, '0123456789.') = rtrim(last.mpi, '0123456789.') DESC, r.run DESC
    LIMIT 1
), pair AS (
    SELECT ifnull(:after, last.run) AS after_run, ifnull(:before, (SELECT run FROM earlier)) AS before_run
    FROM last LIMIT 1
)
SELECT before_run, after_run, a.buffers, a.collective, a.nodes, a.ppn, a.bytes, s.choice AS before_choice,
       t.choice AS after_choice, s.seconds AS before_seconds, t.seconds AS after_seconds,
       s.seconds / t.seconds AS speedup, s.seconds * s.speedup / (t.seconds * t.speedup) AS native_speedup,
       p.mpi AS before_mpi, q.mpi AS after_mpi, p.cpu AS before_cpu, q.cpu AS after_cpu
FROM pair CROSS JOIN runs p ON p.run = before_run CROSS JOIN runs q ON q.run = after_run
CROSS JOIN cases a ON a.run_id = after_run AND a.family = 'tutti'
CROSS JOIN cases b ON b.run_id = before_run AND b.family = a.family AND b.buffers = a.buffers
    AND b.collective = a.collective AND b.nodes = a.nodes AND b.ppn = a.ppn AND b.bytes = a.bytes
CROSS JOIN timings s ON s.id = b.winner_id CROSS JOIN timings t ON t.id = a.winner_id
WHERE ifnull(a.collective = :collective, 1) AND ifnull(a.buffers = :buffers, 1)
  AND ifnull(a.nodes = :nodes, 1) AND ifnull(a.ppn = :ppn, 1)
ORDER BY a.buffers DESC, a.collective, a.nodes, a.ppn, a.bytes
