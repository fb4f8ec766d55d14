/* Everything about one host of a job: its hardware, its ranks' places, and what can be measured inside it. */
#pragma once

#include "inventory/cluster.h"

#include <mpi.h>

enum { HOST_NOTE_COUNT = 2, HOST_NOTE_BYTES = 256 };

/* Plain data, so it can be sent between ranks as bytes. */
struct host_report {
    struct cluster_host host;
    struct health_path same_cache, same_node;
    char notes[HOST_NOTE_COUNT][HOST_NOTE_BYTES]; /* why HCAs or GPUs are missing; empty if they are not */
};

/* Describes this machine, or the one saved in `hwloc_path`, without MPI. The caller closes the result. */
struct machine *host_describe(const char *hwloc_path, bool measure_gpus, struct host_report *report,
                              struct error *error);

/* Collective over the ranks of a host. Fills `report` on the first, and `place` on each. Only the first can
 * fail, and it then gives the others no place. */
bool host_survey(MPI_Comm ranks, const char *hwloc_path, bool measure_gpus, struct host_report *report,
                 struct node_place *place, struct error *error);

/* Collective likewise. Adds the measurements to the first rank's report. */
void host_measure(MPI_Comm ranks, const struct node_place *place, struct host_report *report);
