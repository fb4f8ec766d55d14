/* Discovers the fabric of the live InfiniBand subnet. */
#pragma once

#include "probe/formats/fabric_source.h"

/* Reads the InfiniBand subnet of this host's first active port, with its forwarding tables. It only queries,
 * with time-outs, which rdma-core reports on stderr. Call it from one process. Without a subnet or the
 * rights to read it, the error is one line that says so and what an administrator can do. */
bool fabric_discover(struct fabric **fabric, struct fabric_source *source, struct error *error);
