-- include series.part
-- At the largest of the sizes where most chunk sizes were tried.
, tried AS (
    SELECT t.algorithm, bytes, ifnull(parameter(t.choice, 'chunk'), parameter(t.choice, 'segment')) AS chunk,
           native_seconds / geomean(t.speedup) AS seconds, t.choice
    FROM series s CROSS JOIN timings t ON t.case_id = s.id
    WHERE t.status = 'ok' AND (t.choice LIKE '%:chunk=%' OR t.choice LIKE '%:segment=%') GROUP BY s.id, t.choice
), curves AS (
    SELECT algorithm, bytes, count(DISTINCT chunk) AS points FROM tried GROUP BY algorithm, bytes HAVING points > 1
)
SELECT algorithm, chunk, min(seconds), NULL, NULL, choice, bytes FROM tried JOIN curves USING (algorithm, bytes)
WHERE bytes = (SELECT bytes FROM curves ORDER BY points DESC, bytes DESC)
GROUP BY algorithm, chunk
