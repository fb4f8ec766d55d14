SELECT setting, ranks, traffic_pss_bytes, NULL, NULL, setting || ', ' || basis, NULL, basis = 'projection'
FROM mpi_memory
WHERE run = (SELECT max(run) FROM mpi_memory JOIN run_records r ON r.id = run
             WHERE cluster_id = :cluster_id AND ifnull(run = :run, 1))
ORDER BY setting <> 'default', setting, ranks, basis
