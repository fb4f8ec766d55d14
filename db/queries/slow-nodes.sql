-- include hosts.part
SELECT run, cluster, host, leaf, f.kind, latency_seconds, bytes_per_second, work_seconds, noise_share, message,
       mpi, cpu
FROM troubles f JOIN latest USING (run, host)
ORDER BY cluster, host, f.kind
