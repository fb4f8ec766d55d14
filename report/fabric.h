/* A picture of a fabric: switches in rows by level, and each leaf's hosts as squares below it. */
#pragma once

#include "fabric/fabric.h"
#include "report/page.h"

/* `troubles` has one entry per fabric node: NULL for a host that was not probed, "" for a healthy one, and
 * otherwise a description of its problems. */
void report_draw_fabric(struct page *page, const struct fabric *fabric, const char *const *troubles);
