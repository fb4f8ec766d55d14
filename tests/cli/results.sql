-- See results.bash.
BEGIN;
UPDATE clusters SET name = 'north', cpu = 'Invented CPU', mpi = 'Invented MPI 1.0';
INSERT INTO run_records (id, cluster_id, command, finished, nodes, ranks)
SELECT value, 1, 'tune', '2026-01-01T00:00:00Z', 1, 2 FROM generate_series(2, 3);

INSERT INTO cases (run_id, family, buffers, collective, nodes, ppn, bytes, current)
SELECT run.value, 'tutti', 'host', collective.value, 1 + 2 * (shape.value / 2), 2 << 2 * (shape.value % 2),
       8 << size.value, run.value = 3
FROM generate_series(2, 3) run CROSS JOIN generate_series(0, :shapes - 1) shape
CROSS JOIN json_each('["bcast", "reduce", "allreduce", "allgather", "alltoall", "gather", "scatter", "allgatherv",
                       "reduce_scatter", "reduce_scatter_block"]') collective
CROSS JOIN generate_series(0, 19) size;

CREATE TEMPORARY TABLE choices AS
SELECT 'native' AS algorithm, 'native' AS choice, 1.0 AS small, 1.0 AS large
UNION ALL SELECT 'knomial', 'knomial:radix=' || value, 3.0 / (1 + 0.25 * abs(value - 4)), 0.8 FROM generate_series(2, 9)
UNION ALL SELECT 'chain', 'chain:chunk=' || (1 << value) || 'KiB', 0.5, 2.0 / (1 + 0.1 * abs(value - 6))
FROM generate_series(0, 10);

INSERT INTO timings (case_id, stage, algorithm, choice, status, samples, seconds, low_seconds, high_seconds, speedup,
                     scratch_bytes, shared_bytes)
SELECT id, 'search', algorithm, choice, iif(speedup, 'ok', 'hung'), 9, native / speedup, 0.9 * native / speedup,
       1.2 * native / speedup, speedup, 1024 * nodes * ppn, 65536
FROM (SELECT *, (4 - run_id) * (1 + bytes / 4096.0) * 1e-6 AS native,
             iif(choice = 'chain:chunk=1KiB' AND bytes = 4 << 20, NULL, iif(bytes <= 4096, small, large)) AS speedup
      FROM cases CROSS JOIN choices);
UPDATE cases SET winner_id = (SELECT id FROM timings WHERE case_id = cases.id ORDER BY speedup DESC);

DELETE FROM probe_hosts;
DELETE FROM probe_findings;
INSERT INTO probe_hosts (run_id, name, kind, ranks, cpu, packages, numa_nodes, cores, threads, memory_bytes, gpus,
                         hcas, leaf, latency_seconds, bytes_per_second, work_seconds, noise_share)
SELECT 1, 'n' || value, 0, 8, 'Invented CPU', 1, 1, 8, 8, 1 << 30, 0, 0, printf('leaf%04d', value / 16),
       1e-6 + 1e-8 * (value * 7 % 13), iif(value = 7, 5e9, 24e9 + 1e8 * (value * 5 % 11)), 0.01, 1e-4 * (1 + value % 17)
FROM generate_series(0, :hosts - 1);
INSERT INTO probe_findings VALUES (1, 'slow_link', 'n7', 'n7 has a fifth of the usual bandwidth');

INSERT INTO setting_records (run_id, setting, kind, environment, workload, status, detail, ranks, traffic_pss_bytes,
                             process_messages, process_collectives, shared_messages, shared_collectives,
                             separate_messages, separate_collectives, threaded_ranks, threads, oversubscribed)
SELECT 1, 'default', '', '', 'median', 'ok', '', 1 << value, (20 + (1 << value)) << 20, 8e6, 2e6, 1e6, NULL, 4e6,
       1e6, 2, nullif(4 * (value = 3), 0), 0
FROM generate_series(1, 3);
INSERT INTO memory_fits VALUES (1, 'default', 20 << 20, 1 << 20, 1024);
COMMIT;
