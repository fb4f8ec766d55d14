-- What each run's probe found. Views are the stable interface (docs/probe.md); tables may change.
-- NULL means unknown or not measured.

CREATE TABLE probe_records (
    run_id INTEGER PRIMARY KEY REFERENCES run_records,
    fabric_source TEXT,
    fabric_confidence REAL,
    switches INTEGER NOT NULL,
    fabric_hosts INTEGER NOT NULL,
    links INTEGER NOT NULL,
    bisection_bytes_per_second REAL,
    oversubscription REAL,
    hot_spot_senders INTEGER,
    hot_spot_slowdown REAL,
    hot_spot_bytes_per_second REAL,
    fabric BLOB                     -- in the form of Tutti's own fabric file
);

CREATE TABLE probe_hosts (
    id INTEGER PRIMARY KEY,
    run_id INTEGER NOT NULL REFERENCES probe_records ON DELETE CASCADE,
    name TEXT NOT NULL,
    kind INTEGER NOT NULL,          -- shared by identical hosts; 0 is the commonest
    ranks INTEGER NOT NULL,
    cpu TEXT NOT NULL,
    packages INTEGER NOT NULL,
    numa_nodes INTEGER NOT NULL,
    cores INTEGER NOT NULL,
    threads INTEGER NOT NULL,
    memory_bytes INTEGER NOT NULL,
    l1_bytes INTEGER,
    l2_bytes INTEGER,
    l3_bytes INTEGER,
    gpus INTEGER NOT NULL,
    hcas INTEGER NOT NULL,
    fabric_host TEXT,
    leaf TEXT,
    latency_seconds REAL,
    bytes_per_second REAL,
    work_seconds REAL,
    noise_share REAL,
    longest_pause_seconds REAL
);
CREATE INDEX probe_hosts_by_run ON probe_hosts (run_id);

CREATE TABLE probe_ranks (
    host_id INTEGER NOT NULL REFERENCES probe_hosts ON DELETE CASCADE,
    rank INTEGER NOT NULL,
    processors TEXT NOT NULL,
    package INTEGER,
    numa_node INTEGER,
    nearest_hca TEXT,
    PRIMARY KEY (host_id, rank)
);

CREATE TABLE probe_gpus (
    host_id INTEGER NOT NULL REFERENCES probe_hosts ON DELETE CASCADE,
    gpu INTEGER NOT NULL,
    vendor TEXT NOT NULL,
    model TEXT NOT NULL,
    pci_address TEXT NOT NULL,
    numa_node INTEGER,
    nearest_hca TEXT,
    memory_bytes INTEGER,
    peers INTEGER NOT NULL,         -- bit i: it can access the memory of the host's GPU i
    PRIMARY KEY (host_id, gpu)
);

CREATE TABLE probe_gpu_copies (
    host_id INTEGER NOT NULL REFERENCES probe_hosts ON DELETE CASCADE,
    gpu INTEGER NOT NULL,
    chunk_bytes INTEGER NOT NULL,
    to_device_seconds REAL,
    to_host_seconds REAL,
    to_device_bytes_per_second REAL,
    to_host_bytes_per_second REAL,
    PRIMARY KEY (host_id, gpu, chunk_bytes)
);

CREATE TABLE probe_hcas (
    id INTEGER PRIMARY KEY,
    host_id INTEGER NOT NULL REFERENCES probe_hosts ON DELETE CASCADE,
    name TEXT NOT NULL,
    guid TEXT,
    firmware TEXT NOT NULL,
    pci_address TEXT NOT NULL,
    numa_node INTEGER,
    max_queue_pairs INTEGER,
    max_work_requests INTEGER,
    max_completions INTEGER,
    max_regions INTEGER,
    max_region_bytes INTEGER,
    register_seconds REAL,
    register_seconds_per_mib REAL
);
CREATE INDEX probe_hcas_by_host ON probe_hcas (host_id);

CREATE TABLE probe_hca_ports (
    hca_id INTEGER NOT NULL REFERENCES probe_hcas ON DELETE CASCADE,
    port INTEGER NOT NULL,
    state TEXT NOT NULL,
    link_layer TEXT NOT NULL,
    megabits INTEGER,
    mtu_bytes INTEGER,
    lid INTEGER,
    guid TEXT,
    PRIMARY KEY (hca_id, port)
);

CREATE TABLE probe_levels (
    run_id INTEGER NOT NULL REFERENCES probe_records ON DELETE CASCADE,
    level TEXT NOT NULL,
    latency_seconds REAL NOT NULL,
    bytes_per_second REAL NOT NULL
);

CREATE TABLE probe_scaling (
    run_id INTEGER NOT NULL REFERENCES probe_records ON DELETE CASCADE,
    nodes INTEGER NOT NULL,
    barrier_seconds REAL NOT NULL,
    bcast_seconds REAL NOT NULL
);

CREATE TABLE probe_findings (
    run_id INTEGER NOT NULL REFERENCES probe_records ON DELETE CASCADE,
    kind TEXT NOT NULL,
    host TEXT,
    message TEXT NOT NULL
);

CREATE VIEW probes AS
SELECT p.run_id AS run, c.name AS cluster, c.mpi, r.started, r.nodes, r.ranks, p.fabric_source,
       p.fabric_confidence, p.switches, p.fabric_hosts, p.links, p.bisection_bytes_per_second,
       p.oversubscription, p.hot_spot_senders, p.hot_spot_slowdown, p.hot_spot_bytes_per_second
FROM probe_records p JOIN run_records r ON r.id = p.run_id JOIN clusters c ON c.id = r.cluster_id;

CREATE VIEW hosts AS
SELECT run_id AS run, name AS host, kind, ranks, cpu, packages, numa_nodes, cores, threads, memory_bytes,
       l1_bytes, l2_bytes, l3_bytes, gpus, hcas, fabric_host, leaf, latency_seconds, bytes_per_second,
       work_seconds, noise_share, longest_pause_seconds
FROM probe_hosts;

CREATE VIEW placement AS
SELECT h.run_id AS run, r.rank, h.name AS host, r.processors, r.package, r.numa_node, r.nearest_hca
FROM probe_ranks r JOIN probe_hosts h ON h.id = r.host_id;

CREATE VIEW gpus AS
SELECT h.run_id AS run, h.name AS host, g.gpu, g.vendor, g.model, g.pci_address, g.numa_node, g.nearest_hca,
       g.memory_bytes, g.peers
FROM probe_gpus g JOIN probe_hosts h ON h.id = g.host_id;

CREATE VIEW gpu_copies AS
SELECT h.run_id AS run, h.name AS host, c.gpu, c.chunk_bytes, c.to_device_seconds, c.to_host_seconds,
       c.to_device_bytes_per_second, c.to_host_bytes_per_second
FROM probe_gpu_copies c JOIN probe_hosts h ON h.id = c.host_id;

CREATE VIEW hca_ports AS
SELECT h.run_id AS run, h.name AS host, a.name AS hca, p.port, p.state, p.link_layer, p.megabits, p.mtu_bytes,
       p.lid, p.guid, a.guid AS hca_guid, a.firmware, a.pci_address, a.numa_node, a.max_queue_pairs,
       a.max_work_requests, a.max_completions, a.max_regions, a.max_region_bytes, a.register_seconds,
       a.register_seconds_per_mib
FROM probe_hcas a JOIN probe_hosts h ON h.id = a.host_id LEFT JOIN probe_hca_ports p ON p.hca_id = a.id;

CREATE VIEW levels AS SELECT run_id AS run, level, latency_seconds, bytes_per_second FROM probe_levels;

CREATE VIEW scaling AS SELECT run_id AS run, nodes, barrier_seconds, bcast_seconds FROM probe_scaling;

CREATE VIEW findings AS SELECT run_id AS run, kind, host, message FROM probe_findings;
