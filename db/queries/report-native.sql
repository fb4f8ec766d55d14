-- include series.part
-- The quartiles are those of native's last race, around its time in the race that decided.
SELECT 'native', bytes, native_seconds, native_seconds * t.low_seconds / t.seconds,
       native_seconds * t.high_seconds / t.seconds, 'native'
FROM series s LEFT JOIN timings t
    ON t.id = (SELECT max(id) FROM timings WHERE case_id = s.id AND choice = 'native' AND status = 'ok')
ORDER BY bytes
