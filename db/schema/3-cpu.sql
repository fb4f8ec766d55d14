-- The views of results gain the processor, as their last column.
DROP VIEW winners;
DROP VIEW decisions;
DROP VIEW measurements;

CREATE VIEW measurements AS
SELECT k.run_id AS run, c.name AS cluster, c.mpi, k.family, k.buffers, k.collective, k.nodes, k.ppn, k.bytes,
       t.stage, t.pass, t.algorithm, t.choice, t.status, t.samples, t.seconds, t.low_seconds, t.high_seconds, t.speedup,
       t.scratch_bytes, t.shared_bytes, t.pinned_bytes, c.cpu
FROM cases k JOIN timings t ON t.case_id = k.id
JOIN run_records r ON r.id = k.run_id JOIN clusters c ON c.id = r.cluster_id;

-- What every run chose, in every family.
CREATE VIEW decisions AS
SELECT k.run_id AS run, c.name AS cluster, c.mpi, k.family, k.buffers, k.collective, k.nodes, k.ppn, k.bytes,
       t.algorithm, t.choice, t.seconds, t.low_seconds, t.high_seconds, t.seconds * t.speedup AS native_seconds,
       t.speedup, t.scratch_bytes, t.shared_bytes, t.pinned_bytes, k.current, c.cpu
FROM cases k JOIN timings t ON t.id = k.winner_id
JOIN run_records r ON r.id = k.run_id JOIN clusters c ON c.id = r.cluster_id;

-- What the decision tables are made of.
CREATE VIEW winners AS
SELECT run, cluster, mpi, buffers, collective, nodes, ppn, bytes, algorithm, choice, seconds, low_seconds,
       high_seconds, native_seconds, speedup, scratch_bytes, shared_bytes, pinned_bytes, cpu
FROM decisions WHERE current AND family = 'tutti';
