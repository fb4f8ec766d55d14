-- include chosen.part
SELECT buffers, nodes, ppn, collective, geomean(speedup)
FROM chosen k CROSS JOIN timings t ON t.id = k.winner_id
GROUP BY buffers, nodes, ppn, collective ORDER BY buffers DESC, nodes DESC, ppn DESC
