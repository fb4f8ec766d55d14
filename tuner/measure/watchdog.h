/* Handles a candidate that hangs or crashes, and a user's request to stop. There is one watchdog per process.
 *
 * A dying rank cannot use the database, so it appends a note to a file beside it. The next run moves those
 * notes into the database. */
#pragma once

#include "db/results.h"

#include <mpi.h>

enum { WATCHDOG_DEFAULT_TIMEOUT_SECONDS = 60 };

/* Starts the watchdog; call it on every rank. From then on SIGINT and SIGTERM only set
 * watchdog_stop_requested. If `database_path` is NULL, no notes are written. A sample counts as hung after
 * `timeout_seconds` plus 100 times its expected time. */
void watchdog_start(const char *database_path, int64_t run, double timeout_seconds);

/* Makes an MPI error on the communicator, and on those made from it, count as a crash. */
void watchdog_watch(MPI_Comm communicator);

/* Call these around a candidate's calls. Calling watchdog_enter again switches to the next candidate. Both
 * are cheap. */
void watchdog_enter(const struct series *series, size_t bytes, const char *choice, double expected_seconds);
void watchdog_leave(void);

bool watchdog_stop_requested(void);

/* Moves the notes of earlier runs into the database. */
void watchdog_store_notes(struct database *database);
