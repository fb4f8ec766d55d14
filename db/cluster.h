/* Stores a probe's results. The tables and views are in db/schema/1-probe.sql. */
#pragma once

#include "db/database.h"
#include "inventory/cluster.h"

/* Stores the cluster under a run from runs_start, replacing any that the run had. Uses one transaction. */
bool cluster_store(struct database *database, int64_t run, const struct cluster *cluster,
                   struct error *error);
