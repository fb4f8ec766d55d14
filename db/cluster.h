/* What a probe found. The tables and views are in db/schema/1-probe.sql. */
#pragma once

#include "db/database.h"
#include "inventory/cluster.h"

/* One transaction. Files the whole cluster under a run from runs_start, in place of what that run had. */
bool cluster_store(struct database *database, int64_t run, const struct cluster *cluster,
                   struct error *error);
