/* Probes one host of a job: its hardware, its ranks' bindings, and its intra-node speed and noise. */
#pragma once

#include "inventory/cluster.h"

#include <mpi.h>

enum { HOST_NOTE_COUNT = 2, HOST_NOTE_BYTES = 256 };

/* Holds no pointers, so ranks can send it as bytes. */
struct host_report {
    struct cluster_host host;
    struct health_path same_cache, same_node;
    char notes[HOST_NOTE_COUNT][HOST_NOTE_BYTES]; /* why HCAs or GPUs are missing; empty if they are not */
};

/* Describes this machine, or the one saved in `hwloc_path` if that is not NULL. Uses no MPI. Returns NULL on
 * failure; otherwise the caller passes the result to machine_close. */
struct machine *host_describe(const char *hwloc_path, bool measure_gpus, struct host_report *report,
                              struct error *error);

/* Describes the host as host_describe does, and finds each rank's binding. Collective over the host's ranks.
 * Fills `report` on the first rank and `place` on all. Only the first can fail, and `place` is then
 * meaningless on all. */
bool host_survey(MPI_Comm ranks, const char *hwloc_path, bool measure_gpus, struct host_report *report,
                 struct node_place *place, struct error *error);

/* Measures intra-node latency, bandwidth, processor speed and noise into the first rank's report. Collective
 * over the host's ranks. */
void host_measure(MPI_Comm ranks, const struct node_place *place, struct host_report *report);
