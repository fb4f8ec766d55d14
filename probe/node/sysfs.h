/* What only the kernel's files say about an adapter's port. */
#pragma once

#include "inventory/node.h"

/* Sets the rate from an RDMA device's folder, such as /sys/class/infiniband/mlx5_0. Verbs has no room for
 * speeds above NDR, and gives those as NDR. Leaves the port as it is if the folder does not say. */
void sysfs_read_rdma_rate(const char *device_folder, struct node_port *port);

/* Sets the state, rate and MTU from a network interface's folder, such as /sys/class/net/hsn0. */
void sysfs_read_interface(const char *interface_folder, struct node_port *port);
