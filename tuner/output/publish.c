#include "tuner/output/publish.h"

#include "base/file.h"
#include "base/shell.h"
#include "fabric/fabric.h"
#include "table/difference.h"
#include "table/edit.h"
#include "table/history.h"
#include "table/identity.h"
#include "tuner/candidates/validity.h"
#include "tuner/output/destination.h"
#include "tuner/output/merge.h"
#include "tuner/output/rules.h"

#include <stdlib.h>
#include <string.h>

struct update {
    const struct publication *request;
    char *text, *new_text, *stored_fabric, *kept_edits;
    struct table before, after;
    const char *fabric; /* to save, or NULL */
    FILE *report;
};

/* "site.yaml" gets "site.fabric". The caller frees the name, which is NULL when out of memory. */
static char *fabric_name(const char *table_path)
{
    const char *name = basename(table_path), *dot = strrchr(name, '.');
    const size_t stem = dot && strcmp(dot, ".fabric") != 0 ? (size_t)(dot - name) : strlen(name);
    char *joined;
    return asprintf(&joined, "%.*s.fabric", (int)stem, name) < 0 ? NULL : joined;
}

/* Only checks if `fabric` is NULL. */
static bool save_fabric(const char *table_path, const char *fabric, struct error *error)
{
    char *name = fabric_name(table_path), *path = name ? file_beside(table_path, name) : NULL;
    const bool ok = path ? file_check_kind(path, FABRIC_FILE_MARK, "a fabric file", error) &&
                               (!fabric || file_replace_text(path, fabric, strlen(fabric), error))
                         : error_set(error, "out of memory");
    free(name);
    free(path);
    return ok;
}

bool publish_check_fabric(const char *table_path, struct error *error)
{
    return save_fabric(table_path, NULL, error);
}

static bool set_topology(struct update *update, const char *fabric, struct error *error)
{
    char *name = fabric_name(update->request->path);
    const char *old = update->after.topology;
    if (!name)
        return error_set(error, "out of memory");
    if (fabric && (!old || strcmp(old, name) == 0 || update->request->is_fabric_given)) {
        free(update->after.topology);
        update->after.topology = name;
        update->fabric = fabric;
    } else {
        free(name);
    }
    return true;
}

/* After a patch upgrade, the table names the old version until all that was tuned for it has been tuned
 * again. */
static void set_cluster(struct update *update)
{
    const struct table_cluster *cluster = update->request->cluster;
    struct table_cluster *own = &update->after.cluster, earlier = *cluster;
    memcpy(earlier.mpi, own->mpi, sizeof earlier.mpi);
    if (!*own->name && !*own->cpu && !*own->mpi)
        *own = *cluster;
    memcpy(own->tuned, cluster->tuned, sizeof own->tuned);
    if (identity_is_current(own, cluster, &(struct error){0}))
        return;
    if (results_supersede(update->request->database, cluster, &earlier))
        memcpy(own->mpi, cluster->mpi, sizeof own->mpi);
    else
        fprintf(update->report,
                "\nSome of the table's collectives or shapes were last tuned with %s, so it stays stale.\n",
                own->mpi);
}

/* A hand edit that cannot run is not worth keeping. */
static void release_edits(struct table *table, bool all)
{
    for (enum memory_kind kind = 0; kind < MEMORY_KIND_COUNT; kind++)
        for (enum collective collective = 0; collective < COLLECTIVE_COUNT; collective++)
            for (size_t index = 0; index < table->entries[kind][collective].count; index++) {
                const struct table_entry *entry = &table->entries[kind][collective].items[index];
                for (struct table_rule *rule = entry->rules; rule < entry->rules + entry->rule_count; rule++)
                    rule->by_hand &=
                        !all && validity_check_choice(kind, collective, &rule->choice, &(struct error){0});
            }
}

/* Edits that a run was told to replace are still edits where it measured nothing. */
static void mark_edits_again(const struct table *before, struct table *after)
{
    for (enum memory_kind kind = 0; kind < MEMORY_KIND_COUNT; kind++)
        for (enum collective collective = 0; collective < COLLECTIVE_COUNT; collective++)
            for (size_t index = 0; index < after->entries[kind][collective].count; index++) {
                const struct table_entry *entry = &after->entries[kind][collective].items[index];
                for (struct table_rule *rule = entry->rules; rule < entry->rules + entry->rule_count;
                     rule++) {
                    const struct table_rule *old = table_choose(before, kind, collective, entry->least,
                                                                table_rule_first_bytes(entry, rule))
                                                       .rule;
                    rule->by_hand = old && old->by_hand && old->line == rule->line;
                }
            }
}

static bool lay_over(struct update *update, int64_t run, bool only_over_cap, FILE *notes, struct error *error)
{
    const struct rules_source source = {update->request->database, update->request->cluster, run,
                                        update->after.memory_bytes, only_over_cap};
    struct table measured;
    const bool ok =
        rules_collect(&source, &measured, error) && merge_measured(&update->after, &measured, notes, error);
    table_free(&measured);
    return ok;
}

static bool merge_results(struct update *update, struct error *error)
{
    const struct publication *request = update->request;
    const size_t old_cap = update->before.memory_bytes, cap = update->after.memory_bytes;
    size_t length;
    FILE *notes = open_memstream(&update->kept_edits, &length);
    if (!notes)
        return error_set(error, "out of memory");
    release_edits(&update->after, request->replaces_edits);
    const bool ok =
        (!*update->text || !cap || (old_cap && old_cap <= cap) || lay_over(update, 0, true, NULL, error)) &&
        lay_over(update, *update->text ? request->run : 0, false, notes, error);
    mark_edits_again(&update->before, &update->after);
    return (fclose(notes) == 0 || error_set(error, "out of memory")) && ok;
}

static bool has_entries(const struct table *table)
{
    for (enum memory_kind kind = 0; kind < MEMORY_KIND_COUNT; kind++)
        for (enum collective collective = 0; collective < COLLECTIVE_COUNT; collective++)
            if (table->entries[kind][collective].count)
                return true;
    return false;
}

static bool compose(struct update *update, struct error *error)
{
    const struct publication *request = update->request;
    const bool is_new = !*update->text;
    size_t stored_memory_bytes = 0;
    if (!table_copy(&update->before, &update->after))
        return error_set(error, "out of memory for the table");
    if (!results_table_settings(request->database, request->cluster, &stored_memory_bytes,
                                &update->stored_fabric, error))
        return false;
    if (request->memory_bytes || is_new)
        update->after.memory_bytes = request->memory_bytes ? request->memory_bytes : stored_memory_bytes;
    set_cluster(update);
    if (!set_topology(update,
                      request->fabric || (request->run && !is_new) ? request->fabric : update->stored_fabric,
                      error) ||
        !merge_results(update, error))
        return false;
    if (!has_entries(&update->after))
        return error_set(error, "%s holds no finished results for cluster '%s' with %s; run 'tutti tune'",
                         database_path(request->database), request->cluster->name, request->cluster->mpi);
    update->new_text = table_edit(update->text, strlen(update->text), &update->after, error);
    return update->new_text || error_prefix(error, "%s", request->path);
}

static void print_report(const struct update *update, int earlier_version)
{
    const char *path = update->request->path;
    fprintf(update->report, "\nChanges to %s:\n", path);
    if (!table_print_changes(&update->before, &update->after, update->report))
        fputs("  none: the same algorithms won\n", update->report);
    if (*update->kept_edits)
        fprintf(update->report, "Hand edits that were kept (--replace-edits replaces them):\n%s",
                update->kept_edits);
    fputs("To go back: tutti restore ", update->report);
    shell_quote_if_needed(path, update->report);
    fprintf(update->report, " %d\n", earlier_version);
}

static bool save_with_history(struct update *update, struct history *history, struct error *error)
{
    const char *path = update->request->path;
    if (!destination_read(path, update->request->cluster, &update->text, &update->before, error))
        return false;
    history_mark_edits(history, &update->before);
    if (!compose(update, error) || !history_record(history, error))
        return false;
    if (*update->text)
        print_report(update, history->count);
    if (!history_note_rules(history, &update->before, error) ||
        !history_note_rules(history, &update->after, error) ||
        (update->fabric && !save_fabric(path, update->fabric, error)) ||
        !file_replace_text(path, update->new_text, strlen(update->new_text), error))
        return false;
    if (!history_record(history, error)) /* the next change records this version first */
        error_print("warning: %s", error->message);
    return true;
}

static bool save(struct update *update, struct error *error)
{
    const char *path = update->request->path;
    if (file_is_special(path))
        return destination_read(path, update->request->cluster, &update->text, &update->before, error) &&
               compose(update, error) &&
               file_replace_text(path, update->new_text, strlen(update->new_text), error);
    struct history history;
    if (!history_open(path, true, &history, error))
        return false;
    const bool saved = save_with_history(update, &history, error);
    history_close(&history);
    return saved;
}

bool publish_table(const struct publication *publication, char **report, struct error *error)
{
    size_t length;
    struct update update = {publication, .report = open_memstream(report, &length)};
    if (!update.report)
        return error_set(error, "out of memory");
    const bool saved = save(&update, error);
    fclose(update.report);
    table_free(&update.before);
    table_free(&update.after);
    free(update.text);
    free(update.new_text);
    free(update.stored_fabric);
    free(update.kept_edits);
    return saved;
}
