/* A node as hwloc sees it: this one, or one saved as XML. */
#pragma once

#include "inventory/cluster.h"

#include <sched.h>

struct machine;

/* Loads the topology in `xml_path`, or this machine's if that is NULL. Returns NULL on failure. For a
 * malformed file, hwloc also prints its own diagnostic. */
struct machine *machine_open(const char *xml_path, struct error *error);
void machine_close(struct machine *machine);

/* Fills in the host's name and hardware. GPUs and HCAs beyond the capacity of struct node are left out. */
void machine_describe(const struct machine *machine, struct cluster_host *host);

/* Finds the package, NUMA node, cache, core and nearest HCA of a set of processors. `node` comes from
 * machine_describe. `turn` spreads ranks round-robin over equally near HCAs. */
void machine_locate(const struct machine *machine, const struct node *node, const cpu_set_t *processors,
                    int turn, struct node_place *place);
