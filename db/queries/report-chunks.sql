-- include series.part
-- At the largest of the sizes where most chunk sizes were tried.
, tried AS (
    SELECT *, ifnull(parameter(choice, 'chunk'), parameter(choice, 'segment')) AS chunk FROM choices WHERE chunk
), curves AS (
    SELECT algorithm, bytes, count(DISTINCT chunk) AS points FROM tried GROUP BY algorithm, bytes HAVING points > 1
)
SELECT algorithm, chunk, min(seconds), NULL, NULL, choice, bytes FROM tried JOIN curves USING (algorithm, bytes)
WHERE bytes = (SELECT bytes FROM curves ORDER BY points DESC, bytes DESC)
GROUP BY algorithm, chunk
