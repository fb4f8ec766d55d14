-- What `tutti settings` measured. Views are the stable interface (docs/settings.md); tables may change.

-- One launch, or at the end of a run the medians of a setting's launches at one job size. A figure that the
-- launch did not measure is NULL. Memory is a rank's, averaged over the ranks.
CREATE TABLE setting_records (
    id INTEGER PRIMARY KEY,
    run_id INTEGER NOT NULL REFERENCES run_records,
    setting TEXT NOT NULL,
    kind TEXT NOT NULL,
    environment TEXT NOT NULL,      -- NAME=VALUE, a line each
    workload TEXT NOT NULL,         -- speed, memory or threads; or median
    status TEXT NOT NULL,           -- ok, unavailable, crashed or hung
    detail TEXT NOT NULL,
    recommended_for TEXT,           -- the goal, on the median row of the setting that was recommended
    nodes INTEGER,
    ranks INTEGER,
    start_pss_bytes INTEGER,
    start_peak_bytes INTEGER,
    traffic_pss_bytes INTEGER,
    traffic_peak_bytes INTEGER,
    latency_seconds REAL,
    bytes_per_second REAL,
    mix_seconds REAL,
    process_messages REAL,          -- these six are a second, over the whole job
    process_collectives REAL,
    shared_messages REAL,
    shared_collectives REAL,
    separate_messages REAL,
    separate_collectives REAL,
    threaded_ranks INTEGER,
    threads INTEGER,
    oversubscribed INTEGER
);
CREATE INDEX setting_records_by_run ON setting_records (run_id);

-- A straight line through the memory after traffic, and where it leads.
CREATE TABLE memory_fits (
    run_id INTEGER NOT NULL REFERENCES run_records,
    setting TEXT NOT NULL,
    base_bytes REAL NOT NULL,
    bytes_per_peer REAL NOT NULL,
    ranks INTEGER NOT NULL,
    PRIMARY KEY (run_id, setting)
);

CREATE VIEW setting_launches AS
SELECT run_id AS run, setting, workload, status, detail, nodes, ranks, traffic_pss_bytes, latency_seconds,
       bytes_per_second, mix_seconds, separate_messages, separate_collectives
FROM setting_records WHERE workload <> 'median';

CREATE VIEW settings AS
SELECT run_id AS run, setting, kind, environment, status, detail, recommended_for, nodes, ranks,
       latency_seconds, bytes_per_second, mix_seconds, traffic_pss_bytes, traffic_peak_bytes
FROM setting_records WHERE workload = 'median' AND (mix_seconds IS NOT NULL OR status <> 'ok');

CREATE VIEW mpi_memory AS
SELECT run_id AS run, setting, 'measured' AS basis, ranks, start_pss_bytes, start_peak_bytes,
       traffic_pss_bytes, traffic_peak_bytes
FROM setting_records WHERE workload = 'median' AND traffic_pss_bytes IS NOT NULL
UNION ALL
SELECT run_id, setting, 'projection', ranks, NULL, NULL, CAST(base_bytes + bytes_per_peer * ranks AS INTEGER), NULL
FROM memory_fits;

CREATE VIEW thread_rates AS
SELECT run_id AS run, setting, 'processes' AS mode, ranks, 1 AS threads, 0 AS oversubscribed,
       process_messages AS messages_per_second, process_collectives AS collectives_per_second
FROM setting_records WHERE workload = 'median' AND threads IS NOT NULL
UNION ALL
SELECT run_id, setting, 'shared communicator', threaded_ranks, threads, oversubscribed, shared_messages,
       shared_collectives
FROM setting_records WHERE workload = 'median' AND threads IS NOT NULL
UNION ALL
SELECT run_id, setting, 'communicator each', threaded_ranks, threads, oversubscribed, separate_messages,
       separate_collectives
FROM setting_records WHERE workload = 'median' AND threads IS NOT NULL;
