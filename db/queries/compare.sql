-- Without run numbers: the last run that decided anything, and the last before it that decided one of the same
-- cases under the same cluster name.
WITH last AS (
    SELECT max(run) AS run, cluster FROM runs
    WHERE ifnull(cluster = :cluster, 1)
      AND EXISTS (SELECT 1 FROM cases WHERE run_id = run AND family = 'tutti' AND winner_id IS NOT NULL)
), pair AS (
    SELECT ifnull(:after, last.run) AS after_run, ifnull(:before, (
        SELECT r.run FROM runs r WHERE r.cluster = last.cluster AND r.run < last.run AND EXISTS (
            SELECT 1 FROM cases b CROSS JOIN cases a USING (family, buffers, collective, nodes, ppn, bytes)
            WHERE b.run_id = r.run AND a.run_id = last.run AND b.family = 'tutti' AND b.winner_id IS NOT NULL)
        ORDER BY r.run DESC)) AS before_run
    FROM last LIMIT 1
)
SELECT before_run, after_run, a.buffers, a.collective, a.nodes, a.ppn, a.bytes, s.choice AS before_choice,
       t.choice AS after_choice, s.seconds AS before_seconds, t.seconds AS after_seconds,
       s.seconds / t.seconds AS speedup, s.seconds * s.speedup / (t.seconds * t.speedup) AS native_speedup
FROM pair CROSS JOIN cases a ON a.run_id = after_run AND a.family = 'tutti'
CROSS JOIN cases b ON b.run_id = before_run AND b.family = a.family AND b.buffers = a.buffers
    AND b.collective = a.collective AND b.nodes = a.nodes AND b.ppn = a.ppn AND b.bytes = a.bytes
CROSS JOIN timings s ON s.id = b.winner_id CROSS JOIN timings t ON t.id = a.winner_id
WHERE ifnull(a.collective = :collective, 1) AND ifnull(a.buffers = :buffers, 1)
  AND ifnull(a.nodes = :nodes, 1) AND ifnull(a.ppn = :ppn, 1)
ORDER BY a.buffers DESC, a.collective, a.nodes, a.ppn, a.bytes
