/* Every version that a table has had, kept beside it and not in the database, which a run may not be given.
 *
 * For FOLDER/NAME that is the folder FOLDER/.tutti-history/NAME. It holds 1.yaml, 2.yaml and so on, each with
 * its fabric as N.fabric, and a file `written` with a line for every rule that Tutti has put in the table. */
#pragma once

#include "table/table.h"

#include <limits.h>

struct history {
    const char *table_path;
    char *folder;
    int lock;
    int count; /* the versions are numbered from 1 to this */
};

/* Finds the history, which may be empty. To change the table, creates it and locks other writers out. After a
 * failure there is nothing to close. */
bool history_open(const char *table_path, bool to_change, struct history *history, struct error *error);
void history_close(struct history *history);

/* The file of a version; `ending` is "yaml" or "fabric". Returns `path`. */
const char *history_path(const struct history *history, int version, const char *ending, char path[PATH_MAX]);

/* Whether the table and its fabric are now as they were in that version. */
bool history_is_current(const struct history *history, int version);

/* Adds the table as it is now, even if broken, unless it is missing or is the last version already. */
bool history_record(struct history *history, struct error *error);

/* Makes a version the table again, with its fabric. What it replaces is recorded first. */
bool history_restore(struct history *history, int version, struct error *error);

/* Sets `by_hand` in the rules that Tutti did not write. Of a table without a history it can only tell those
 * that are not in Tutti's form: an algorithm without a speed-up, or native with one. */
void history_mark_edits(const struct history *history, struct table *table);

/* Notes the other rules as Tutti's own. */
bool history_note_rules(const struct history *history, const struct table *table, struct error *error);
