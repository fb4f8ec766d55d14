-- include chosen.part
SELECT collective || CASE buffers WHEN 'host' THEN '' WHEN 'device' THEN ' (GPU)' ELSE ' (' || buffers || ')' END, geomean(speedup) AS gain,
       printf('from %.2fx to %.2fx', min(speedup), max(speedup))
FROM chosen k CROSS JOIN timings t ON t.id = k.winner_id
GROUP BY buffers, collective ORDER BY gain DESC
