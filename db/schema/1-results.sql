-- Runs and what they timed. Views are the stable interface (docs/database.md); tables may change.

-- What one decision table is for. Upgrading the MPI makes a new row under the same name.
CREATE TABLE clusters (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    cpu TEXT NOT NULL,
    mpi TEXT NOT NULL,
    UNIQUE (name, cpu, mpi)
);

CREATE TABLE run_records (
    id INTEGER PRIMARY KEY,
    cluster_id INTEGER NOT NULL REFERENCES clusters,
    command TEXT NOT NULL,          -- tune, probe or settings
    arguments TEXT NOT NULL DEFAULT '',
    version TEXT NOT NULL DEFAULT '',
    started TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ')),
    finished TEXT,
    nodes INTEGER NOT NULL,
    ranks INTEGER NOT NULL,
    memory_bytes INTEGER NOT NULL DEFAULT 0, -- --memory, or 0
    plan TEXT NOT NULL DEFAULT '',  -- what a run must share with this one to resume it
    fabric BLOB                     -- the file that belongs beside the table
);

-- One collective at one shape and size, in one run.
CREATE TABLE cases (
    id INTEGER PRIMARY KEY,
    run_id INTEGER NOT NULL REFERENCES run_records,
    family TEXT NOT NULL,           -- tutti: the runtime's algorithms; mpi: the library's own
    buffers TEXT NOT NULL,          -- host or device
    collective TEXT NOT NULL,
    nodes INTEGER NOT NULL,
    ppn INTEGER NOT NULL,
    bytes INTEGER NOT NULL,
    winner_id INTEGER,              -- the timing that decided it; NULL until then
    current INTEGER NOT NULL DEFAULT 0, -- decided, and not replaced by a later run on the same cluster
    UNIQUE (run_id, family, buffers, collective, nodes, ppn, bytes)
);
CREATE INDEX cases_by_place ON cases (collective, nodes, ppn, bytes);

-- One candidate in one race.
CREATE TABLE timings (
    id INTEGER PRIMARY KEY,
    case_id INTEGER NOT NULL REFERENCES cases,
    stage TEXT NOT NULL,            -- search, final or confirm
    pass INTEGER NOT NULL DEFAULT 0, -- a stage visits each case several times; each visit is one race
    algorithm TEXT NOT NULL,
    choice TEXT NOT NULL,           -- the algorithm with its parameters
    status TEXT NOT NULL,           -- ok, wrong, hung or crashed
    samples INTEGER NOT NULL,
    seconds REAL,                   -- the median, with the quartiles below
    low_seconds REAL,
    high_seconds REAL,
    speedup REAL,                   -- over native in the same rounds
    scratch_bytes INTEGER NOT NULL DEFAULT 0,
    shared_bytes INTEGER NOT NULL DEFAULT 0,
    pinned_bytes INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX timings_by_case ON timings (case_id);

CREATE VIEW runs AS
SELECT r.id AS run, c.name AS cluster, c.cpu, c.mpi, r.command, r.started, r.finished,
       iif(r.finished IS NULL, 'unfinished', 'complete') AS status, r.nodes, r.ranks, r.version, r.arguments
FROM run_records r JOIN clusters c ON c.id = r.cluster_id;

CREATE VIEW measurements AS
SELECT k.run_id AS run, c.name AS cluster, c.mpi, k.family, k.buffers, k.collective, k.nodes, k.ppn, k.bytes,
       t.stage, t.pass, t.algorithm, t.choice, t.status, t.samples, t.seconds, t.low_seconds, t.high_seconds, t.speedup,
       t.scratch_bytes, t.shared_bytes, t.pinned_bytes
FROM cases k JOIN timings t ON t.case_id = k.id
JOIN run_records r ON r.id = k.run_id JOIN clusters c ON c.id = r.cluster_id;

-- What every run chose, in every family.
CREATE VIEW decisions AS
SELECT k.run_id AS run, c.name AS cluster, c.mpi, k.family, k.buffers, k.collective, k.nodes, k.ppn, k.bytes,
       t.algorithm, t.choice, t.seconds, t.low_seconds, t.high_seconds, t.seconds * t.speedup AS native_seconds,
       t.speedup, t.scratch_bytes, t.shared_bytes, t.pinned_bytes, k.current
FROM cases k JOIN timings t ON t.id = k.winner_id
JOIN run_records r ON r.id = k.run_id JOIN clusters c ON c.id = r.cluster_id;

-- What the decision tables are made of.
CREATE VIEW winners AS
SELECT run, cluster, mpi, buffers, collective, nodes, ppn, bytes, algorithm, choice, seconds, low_seconds,
       high_seconds, native_seconds, speedup, scratch_bytes, shared_bytes, pinned_bytes
FROM decisions WHERE current AND family = 'tutti';
