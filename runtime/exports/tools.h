/* The collectives' PMPI_ names. They are the MPI's own, unless some rank has a profiler or another tool: that
 * passes the program's calls on under those names, and so all ranks must serve them. */
#pragma once

/* These enclose each set-up. */
void tools_before_set_up(void);
void tools_after_set_up(void);
