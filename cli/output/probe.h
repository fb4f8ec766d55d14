/* The two forms in which `tutti probe` prints a cluster. */
#pragma once

#include "inventory/cluster.h"

void probe_print_summary(const struct cluster *cluster);

/* Prints one JSON object; docs/probe.md lists its members. */
bool probe_print_json(const struct cluster *cluster, struct error *error);
