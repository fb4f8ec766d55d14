-- include chosen.part
SELECT iif(buffers = 'host', 'host buffers', 'GPU buffers'), nodes * ppn AS ranks,
       max(scratch_bytes + shared_bytes + pinned_bytes), NULL, NULL, collective || ' ' || choice
FROM chosen k CROSS JOIN timings t ON t.id = k.winner_id GROUP BY buffers, ranks
