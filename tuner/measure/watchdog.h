/* What happens when a candidate hangs or crashes, or the user stops the run. There is one guard in a process.
 *
 * A dying rank cannot use the database, so it appends a note to a file beside it, and the next run files
 * that. */
#pragma once

#include "db/results.h"

#include <mpi.h>

enum { WATCHDOG_DEFAULT_TIMEOUT_SECONDS = 60 };

/* On every rank. From now on SIGINT and SIGTERM only ask to stop. Without a `database_path` nothing is noted.
 * A sample counts as hung after `timeout_seconds`, plus a hundred times what it should take. */
void watchdog_start(const char *database_path, int64_t run, double timeout_seconds);

/* Makes an MPI error on the communicator, and on those made from it, count as a crash. */
void watchdog_watch(MPI_Comm communicator);

/* Bracket the calls of candidates. Entering again moves on to the next. Cheap. */
void watchdog_enter(const struct series *series, size_t bytes, const char *choice, double expected_seconds);
void watchdog_leave(void);

bool watchdog_stop_requested(void);

/* Stores what earlier runs noted, and removes the notes. */
void watchdog_store_notes(struct database *database);
