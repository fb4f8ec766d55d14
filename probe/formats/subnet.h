/* Discovers the fabric of the live InfiniBand subnet. */
#pragma once

#include "probe/formats/fabric_source.h"

/* Reads the subnet on `adapter`, such as "mlx5_1" or "mlx5_1:2", or if that is NULL on this host's first
 * active port, with its forwarding tables. Sends only queries;
 * rdma-core reports any time-outs on stderr. Call it from one process, and free the result with fabric_free.
 * Without a subnet or permission to read it, the error says what an administrator can do. */
bool fabric_discover(const char *adapter, struct fabric **fabric, struct fabric_source *source,
                     struct error *error);
