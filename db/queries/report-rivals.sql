-- include series.part
-- A machine drifts between races, so each time is placed by its speed-up over native in its own.
, choices AS (
    SELECT t.algorithm, bytes, native_seconds / geomean(t.speedup) AS seconds, t.choice
    FROM series s CROSS JOIN timings t ON t.case_id = s.id
    WHERE t.status = 'ok' AND t.algorithm <> 'native' GROUP BY s.id, t.choice
)
SELECT algorithm, bytes, min(seconds), NULL, NULL, choice FROM choices GROUP BY algorithm, bytes
