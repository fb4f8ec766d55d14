/* A node as hwloc sees it: this one, or one saved as XML. */
#pragma once

#include "inventory/cluster.h"

#include <sched.h>

struct machine;

/* `xml_path` is NULL for this machine. For a malformed file, hwloc first prints its own account. */
struct machine *machine_open(const char *xml_path, struct error *error);
void machine_close(struct machine *machine);

/* Fills the host's name and node. Of GPUs and HCAs beyond the node's capacity, the first are kept. */
void machine_describe(const struct machine *machine, struct cluster_host *host);

/* `node` is this machine's description. Ranks equally near to several HCAs take them in `turn`. */
void machine_locate(const struct machine *machine, const struct node *node, const cpu_set_t *processors,
                    int turn, struct node_place *place);
