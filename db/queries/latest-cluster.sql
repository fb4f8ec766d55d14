-- The last one to be tuned, or failing that the last to be probed.
SELECT c.id, c.name, c.cpu, c.mpi, substr(r.started, 1, 10)
FROM run_records r JOIN clusters c ON c.id = r.cluster_id
WHERE ifnull(c.name = :cluster, 1) AND ifnull(r.id = :run, 1) AND selects(c.mpi, :mpi) AND selects(c.cpu, :cpu)
ORDER BY EXISTS (SELECT 1 FROM cases WHERE run_id = r.id AND family = 'tutti' AND current) DESC, r.id DESC
LIMIT 1
