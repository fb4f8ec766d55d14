/* This node's RDMA devices, through libibverbs. */
#pragma once

#include "base/error.h"
#include "inventory/node.h"

/* Adds what libibverbs knows to the node's HCAs, including any that hwloc missed, and measures the cost of
 * memory registration. Fails if there is no device or one could not be fully queried. The message is then a
 * note for the user, not an error. */
bool verbs_describe(struct node *node, struct error *error);
