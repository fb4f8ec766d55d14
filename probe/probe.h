/* Describes a cluster from the best available sources. Free the result with cluster_free. */
#pragma once

#include "inventory/cluster.h"

#include <mpi.h>

/* A zeroed request probes the live system and reads no files. */
struct probe_request {
    const char *topology_path, *routes_path; /* read by rank 0 alone */
    const char *adapter;             /* "NAME" or "NAME:PORT": rank 0 must read the live subnet there */
    const char *earlier_fabric_path; /* likewise; spares inferring a fabric, if it has all the job's hosts */
    const char *const *hwloc_paths;  /* hwloc XML files, in place of the live nodes */
    int hwloc_count;
    bool whole_subnet; /* read the live subnet even for a job on one node */
    bool measure_gpus; /* time copies, for about a second per GPU; GPUs are always listed */
};

/* Probes the job's nodes and network. Collective; fills `cluster` on rank 0 and leaves it empty elsewhere.
 * The fabric comes from the topology file, else from the live subnet, else from timings.
 *
 * Fails only for an unusable file or adapter, and then on every rank; missing information becomes a finding.
 * Prints nothing. One node takes a fraction of a second, and several nodes take a few rounds of 5 to 100 ms
 * per node. */
bool probe_job(MPI_Comm comm, const struct probe_request *request, struct cluster *cluster,
               struct error *error);

/* Describes a cluster from the request's files, without MPI. Without an hwloc file, the only host is this
 * machine. */
bool probe_files(const struct probe_request *request, struct cluster *cluster, struct error *error);
