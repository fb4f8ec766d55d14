/* Every version that a table has had, kept beside it and not in the database, which a run may not be given.
 *
 * For FOLDER/NAME that is the folder FOLDER/.tutti-history/NAME. Its file `written` has a line for each rule
 * of the table that is Tutti's own. The versions are 1.yaml, 2.yaml and so on, each with its N.written and
 * with its own fabric as N.fabric. */
#pragma once

#include "table/table.h"

#include <limits.h>

struct history {
    const char *table_path;
    char *folder;
    int lock;
    int count; /* the versions are numbered from 1 to this */
};

/* The name of the table's own fabric file: "site.fabric" for "site.yaml". Any other may be shared, so Tutti
 * neither writes nor restores it. The caller frees the name, which is NULL when out of memory. */
char *history_own_fabric(const char *table_path);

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

/* Saves the fabric file at `path`, which no version names, before it is replaced. Fills in where. */
bool history_keep_fabric(const struct history *history, const char *path, char kept[PATH_MAX],
                         struct error *error);

/* Makes a version the table again, with its fabric. What it replaces is recorded first. */
bool history_restore(struct history *history, int version, struct error *error);

/* Sets `by_hand` in the rules that Tutti did not write. Returns false for a table without a history, of which
 * it can only tell those that are not in Tutti's form: an algorithm without a speed-up, or native with one.
 */
bool history_mark_edits(const struct history *history, struct table *table);

/* Notes the other rules of `table` as Tutti's own, and those of `also` unless that is NULL. Earlier notes go,
 * so a rule that someone puts back by hand is an edit. */
bool history_note_rules(const struct history *history, const struct table *table, const struct table *also,
                        struct error *error);
