SELECT ifnull(p.fabric, r.fabric) AS file
FROM run_records r JOIN clusters c ON c.id = r.cluster_id LEFT JOIN probe_records p ON p.run_id = r.id
WHERE c.name = :cluster AND ifnull(r.id = :run, 1) AND file IS NOT NULL ORDER BY r.id DESC LIMIT 1
