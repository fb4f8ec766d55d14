/* Builds the model of a cluster from the best sources at hand. Free it with cluster_free. */
#pragma once

#include "inventory/cluster.h"

#include <mpi.h>

/* A zeroed request asks for everything that can be found without files. */
struct probe_request {
    const char *topology_path, *routes_path; /* read by rank 0 alone */
    const char *const *hwloc_paths;          /* saved nodes, in place of the live ones */
    int hwloc_count;
    bool whole_subnet; /* read the live subnet even for a job on one node */
    bool measure_gpus; /* about a second a GPU; they are listed in any case */
};

/* Collective. Fills `cluster` on rank 0 and leaves it empty elsewhere. The fabric is the file's, else the
 * live subnet, else what timing shows. Fails on every rank alike, and only for an unusable file: whatever is
 * merely missing becomes a finding. Prints nothing. One node takes a fraction of a second, and several
 * nodes a few rounds of 5 to 100 ms for each. */
bool probe_job(MPI_Comm comm, const struct probe_request *request, struct cluster *cluster,
               struct error *error);

/* Describes the files, without MPI. With no saved node, the one host is this machine. */
bool probe_files(const struct probe_request *request, struct cluster *cluster, struct error *error);
