-- include chosen.part
-- Each candidate is shown as it did in the last stage that it reached; the winner with the figures that decided.
-- A machine drifts, so the winner's lead is taken only from races that both ran in.
, winner_races AS (
    SELECT k.id AS case_id, t.stage, t.pass, avg(t.seconds) AS winner_seconds
    FROM chosen k CROSS JOIN timings w ON w.id = k.winner_id
    CROSS JOIN timings t ON t.case_id = k.id AND t.choice = w.choice GROUP BY k.id, t.stage, t.pass
), stages AS (
    SELECT k.*, algorithm, choice, stage, max(t.id) AS latest, ifnull(max(nullif(status, 'ok')), 'ok') AS status,
           sum(samples) AS samples, geomean(seconds) AS seconds, geomean(speedup) AS speedup,
           geomean(seconds / winner_seconds) AS lead,
           max(scratch_bytes + shared_bytes + pinned_bytes) AS memory_bytes
    FROM chosen k CROSS JOIN timings t ON t.case_id = k.id LEFT JOIN winner_races USING (case_id, stage, pass)
    WHERE ifnull(algorithm = :algorithm, 1)
    GROUP BY k.id, choice, stage
), furthest AS (
    SELECT *, max(latest) FROM stages GROUP BY id, choice
)
SELECT run, cluster, buffers, collective, nodes, ppn, bytes, f.choice,
       iif(f.choice = w.choice, 'winner', f.status) AS status, f.stage, f.samples,
       iif(f.choice = w.choice, w.seconds, f.seconds) AS seconds,
       iif(f.choice = w.choice, w.speedup, f.speedup) AS speedup,
       iif(f.choice = w.choice, NULL, ifnull(lead, w.speedup / f.speedup)) AS winner_speedup, memory_bytes,
       mpi, cpu
FROM furthest f LEFT JOIN timings w ON w.id = f.winner_id
ORDER BY cluster_id, buffers DESC, collective, nodes, ppn, bytes, f.choice = w.choice DESC, f.status <> 'ok',
         winner_speedup, f.speedup DESC
