-- Each candidate's time in the current cases on several nodes, without the algorithms that have failed in any.
-- A machine drifts, so that time is native's, divided by the candidate's speed-up in the same rounds.
WITH tried AS (
    SELECT k.id AS case_id, k.nodes, k.ppn, k.bytes, w.seconds * w.speedup AS native_seconds,
           t.algorithm, t.choice, t.status, t.samples, t.speedup
    FROM cases k INDEXED BY cases_by_place CROSS JOIN run_records r ON r.id = k.run_id
    CROSS JOIN timings w ON w.id = k.winner_id CROSS JOIN timings t ON t.case_id = k.id
    WHERE k.collective = :collective AND k.nodes > 1 AND k.buffers = 'host' AND k.family = 'tutti' AND k.current
      AND r.cluster_id = :cluster_id
)
SELECT nodes, ppn, bytes, choice, sum(samples), native_seconds / geomean(speedup) FROM tried
WHERE algorithm NOT IN (SELECT algorithm FROM tried WHERE status <> 'ok') AND speedup > 0 AND native_seconds > 0
GROUP BY case_id, choice ORDER BY ppn, nodes, bytes, choice
