-- include series.part
SELECT algorithm, bytes, seconds, low_seconds, high_seconds, printf('%s, %.2fx', choice, speedup), speedup
FROM series ORDER BY bytes
