/* This node's RDMA devices, through libibverbs. */
#pragma once

#include "base/error.h"
#include "inventory/node.h"

/* Completes the node's HCAs, adds any that it lacks, and measures what memory registration costs. Fails,
 * with a one-line explanation that is no error, if there is no device or one could not be examined fully. */
bool verbs_describe(struct node *node, struct error *error);
