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
#include "tuner/projection/projection.h"

#include <stdlib.h>
#include <string.h>

struct update {
    const struct publication *request;
    char *text, *new_text, *stored_fabric, *kept_edits;
    struct table before, after;
    const char *fabric; /* to save, or NULL */
    bool is_new;        /* there was no table at the path; `text` is then empty or the parent's */
    FILE *report;
};

/* Only checks if `fabric` is NULL. */
static bool save_fabric(const char *table_path, const char *fabric, struct error *error)
{
    char *name = history_own_fabric(table_path), *path = name ? file_beside(table_path, name) : NULL;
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
    char *name = history_own_fabric(update->request->path);
    const char *old = update->after.topology;
    if (!name)
        return error_set(error, "out of memory");
    if (fabric && (!old || strcmp(old, name) == 0 || update->request->is_fabric_given || update->is_new)) {
        free(update->after.topology);
        update->after.topology = name;
        update->fabric = fabric;
    } else {
        free(name);
    }
    return true;
}

typedef void rule_visitor(struct update *update, const struct series *series, const struct table_entry *entry,
                          struct table_rule *rule, void *context);

/* The series has the entry's least shape. */
static void visit_rules(struct update *update, const struct table *table, rule_visitor *visit, void *context)
{
    for (enum section kind = 0; kind < SECTION_COUNT; kind++)
        for (enum collective collective = 0; collective < COLLECTIVE_COUNT; collective++)
            for (size_t index = 0; index < table->entries[kind][collective].count; index++) {
                const struct table_entry *entry = &table->entries[kind][collective].items[index];
                const struct series series = {FAMILY_TUTTI, kind, collective, entry->least};
                for (struct table_rule *rule = entry->rules; rule < entry->rules + entry->rule_count; rule++)
                    visit(update, &series, entry, rule, context);
            }
}

static void find_untuned(struct update *update, const struct series *series, const struct table_entry *entry,
                         struct table_rule *rule, void *is_found)
{
    if (series->buffers != SECTION_PROJECTED && rule->speedup > 0 && !rule->by_hand &&
        shape_equals(entry->least, entry->most))
        *(bool *)is_found |= !results_count_winners(update->request->database, update->request->cluster,
                                                    series, &(struct winner_filter){.last_bytes = SIZE_MAX});
}

/* After a patch upgrade, the table names the old version until all that was tuned for it has been tuned
 * again. */
static void set_cluster(struct update *update)
{
    const struct table_cluster *cluster = update->request->cluster;
    struct table_cluster *own = &update->after.cluster;
    if (update->is_new) {
        memcpy(own->name, cluster->name, sizeof own->name);
        memcpy(own->cpu, cluster->cpu, sizeof own->cpu);
    }
    if ((!*own->name && !*own->cpu && !*own->mpi) ||
        (update->is_new && identity_is_current(own, cluster, &(struct error){0})))
        *own = *cluster;
    memcpy(own->tuned, cluster->tuned, sizeof own->tuned);
    if (identity_is_current(own, cluster, &(struct error){0}))
        return;
    bool has_untuned = false;
    visit_rules(update, &update->after, find_untuned, &has_untuned);
    if (!has_untuned)
        memcpy(own->mpi, cluster->mpi, sizeof own->mpi);
    else
        fprintf(update->report,
                "\nSome of the table's collectives or shapes were last tuned with %s, so it stays stale.\n",
                own->mpi);
}

/* Without a history, a rule is also an edit if earlier runs measured its sizes and never chose it. The memory
 * cap turns winners into native too. Earlier projections are not stored, so any native among them may be an
 * edit. */
static void mark_if_never_chosen(struct update *update, const struct series *series,
                                 const struct table_entry *entry, struct table_rule *rule, void *unused)
{
    (void)unused;
    if (series->buffers == SECTION_PROJECTED) {
        const bool is_unmeasured_end = rule > entry->rules && rule + 1 == entry->rules + entry->rule_count;
        rule->by_hand |= choice_is_native(&rule->choice) && !is_unmeasured_end;
        return;
    }
    struct database *database = update->request->database;
    const struct table *table = &update->before;
    struct winner_filter filter = {table_rule_first_bytes(entry, rule), table_rule_last_bytes(entry, rule),
                                   .except_run = update->request->run};
    if ((table->memory_bytes && choice_is_native(&rule->choice)) ||
        !results_count_winners(database, &table->cluster, series, &filter))
        return;
    char choice[CHOICE_TEXT_CAPACITY];
    filter.choice = choice_format(&rule->choice, choice);
    rule->by_hand |= !results_count_winners(database, &table->cluster, series, &filter);
}

/* A hand edit that cannot run is not worth keeping. */
static void release_edit(struct update *update, const struct series *series, const struct table_entry *entry,
                         struct table_rule *rule, void *unused)
{
    (void)entry, (void)unused;
    rule->by_hand &=
        !update->request->replaces_edits &&
        validity_check_choice(series->buffers, series->collective, &rule->choice, &(struct error){0});
}

/* Edits that a run was told to replace are still edits where it measured nothing. */
static void mark_edit_again(struct update *update, const struct series *series,
                            const struct table_entry *entry, struct table_rule *rule, void *unused)
{
    (void)unused;
    const struct table_rule *old = table_choose(&update->before, series->buffers, series->collective,
                                                series->shape, table_rule_first_bytes(entry, rule))
                                       .rule;
    rule->by_hand = old && old->by_hand && old->line == rule->line;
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

static bool note_if_on_several_nodes(void *collectives, const struct series *series,
                                     const struct measurement *winners, size_t count, struct error *error)
{
    (void)winners, (void)count, (void)error;
    if (series->buffers == SECTION_HOST && series->shape.nodes > 1)
        *(collective_set *)collectives |= collective_bit(series->collective);
    return true;
}

/* Of an entry with a hand edit, only that stays. */
static void drop_unedited(struct table_entries *entries, int ppn)
{
    size_t kept = 0;
    for (const struct table_entry *entry = entries->items; entry < entries->items + entries->count; entry++) {
        bool stays = entry->least.ppn != ppn;
        for (struct table_rule *rule = entry->rules;
             entry->least.ppn == ppn && rule < entry->rules + entry->rule_count; rule++) {
            stays |= rule->by_hand;
            if (!rule->by_hand)
                *rule = (struct table_rule){rule->up_to_bytes, .choice = {.algorithm = "native"}};
        }
        if (stays)
            entries->items[kept++] = *entry;
        else
            free(entry->rules);
    }
    entries->count = kept;
}

/* Projects anew the collectives that the run has measured on several nodes. */
static bool project(struct update *update, int64_t run, FILE *notes, struct error *error)
{
    const struct publication *request = update->request;
    collective_set collectives = 0;
    struct projection projection = {0};
    bool ok = results_visit_run(request->database, request->cluster, run, FAMILY_TUTTI,
                                note_if_on_several_nodes, &collectives, error) &&
              projection_make(request->database, request->cluster, collectives, update->after.memory_bytes,
                              &projection, error);
    for (const struct projection_check *check = projection.checks;
         ok && check < projection.checks + projection.check_count; check++)
        drop_unedited(&update->after.entries[SECTION_PROJECTED][check->collective], check->shape.ppn);
    ok = ok && merge_measured(&update->after, &projection.rules, notes, error);
    projection_print(&projection, update->report);
    projection_free(&projection);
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
    visit_rules(update, &update->after, release_edit, NULL);
    const bool ok =
        (!*update->text || !cap || (old_cap && old_cap <= cap) || lay_over(update, 0, true, NULL, error)) &&
        lay_over(update, update->is_new ? 0 : request->run, false, notes, error) &&
        project(update, update->is_new ? 0 : request->run, notes, error);
    visit_rules(update, &update->after, mark_edit_again, NULL);
    return (fclose(notes) == 0 || error_set(error, "out of memory")) && ok;
}

static bool has_entries(const struct table *table)
{
    for (enum section kind = 0; kind < SECTION_COUNT; kind++)
        for (enum collective collective = 0; collective < COLLECTIVE_COUNT; collective++)
            if (table->entries[kind][collective].count)
                return true;
    return false;
}

static bool compose(struct update *update, struct error *error)
{
    const struct publication *request = update->request;
    size_t stored_memory_bytes = 0;
    if (!table_copy(&update->before, &update->after))
        return error_set(error, "out of memory for the table");
    if (!results_table_settings(request->database, request->cluster, &stored_memory_bytes,
                                &update->stored_fabric, error))
        return false;
    if (request->memory_bytes || !*update->text)
        update->after.memory_bytes = request->memory_bytes ? request->memory_bytes : stored_memory_bytes;
    set_cluster(update);
    if (!set_topology(update,
                      request->fabric || (request->run && !update->is_new) ? request->fabric
                                                                           : update->stored_fabric,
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
    if (update->is_new)
        fprintf(update->report, "\n%s starts as a copy of %s, which its jobs took until now.", path,
                update->request->parent_path);
    fprintf(update->report, "\nChanges to %s:\n", path);
    if (!table_print_changes(&update->before, &update->after, update->report))
        fputs("  none: every call keeps its algorithm\n", update->report);
    if (*update->kept_edits)
        fprintf(update->report, "Hand edits that were kept (--replace-edits replaces them):\n%s",
                update->kept_edits);
    fputs(update->is_new ? "To go back: rm " : "To go back: tutti restore ", update->report);
    shell_quote_if_needed(path, update->report);
    if (!update->is_new)
        fprintf(update->report, " %d", earlier_version);
    fputc('\n', update->report);
}

static bool read_table(struct update *update, struct error *error)
{
    const struct publication *request = update->request;
    if (!destination_read(request->path, request->cluster, &update->text, &update->before, error))
        return false;
    update->is_new = !*update->text;
    const char *path = update->is_new ? request->parent_path : request->path;
    if (!path)
        return true;
    if (update->is_new) {
        struct table_cluster any_name = *request->cluster;
        any_name.name[0] = '\0';
        free(update->text);
        update->text = NULL;
        if (!destination_read(path, &any_name, &update->text, &update->before, error))
            return false;
    }
    struct history history;
    if (!history_open(path, false, &history, error))
        return false;
    if (!history_mark_edits(&history, &update->before))
        visit_rules(update, &update->before, mark_if_never_chosen, NULL);
    history_close(&history);
    return true;
}

/* A file of the fabric's name that the table did not use, say from `probe --save-fabric`, is in no version.
 */
static bool keep_unused_fabric(const struct update *update, const struct history *history,
                               struct error *error)
{
    const char *old = update->before.topology, *own = update->after.topology;
    if (old && !update->is_new && strcmp(old, own) == 0)
        return true;
    char kept[PATH_MAX], *path = file_beside(update->request->path, own), *text = NULL;
    bool ok = path ? !file_has_contents(path) || file_read(path, INT_MAX, &text, &(size_t){0}, error)
                   : error_set(error, "out of memory");
    if (text && strcmp(text, update->fabric) != 0 && (ok = history_keep_fabric(history, path, kept, error)))
        fprintf(update->report, "\n%s now holds this table's fabric. What it held is in %s.\n", path, kept);
    free(text);
    free(path);
    return ok;
}

/* While the file is being replaced, the notes must fit both the old table and the new. */
static bool save_with_history(struct update *update, struct history *history, struct error *error)
{
    const char *path = update->request->path;
    if (!read_table(update, error) || !compose(update, error) ||
        (!update->is_new && !history_note_rules(history, &update->before, NULL, error)) ||
        !history_record(history, error))
        return false;
    if (*update->text)
        print_report(update, history->count);
    if (!history_note_rules(history, &update->before, &update->after, error) ||
        (update->fabric &&
         !(publish_check_fabric(path, error) && keep_unused_fabric(update, history, error) &&
           save_fabric(path, update->fabric, error))) ||
        !file_replace_text(path, update->new_text, strlen(update->new_text), error))
        return false;
    /* The next change records this version first. */
    if (!history_note_rules(history, &update->after, NULL, error) || !history_record(history, error))
        error_print("warning: %s", error->message);
    return true;
}

static bool save(struct update *update, struct error *error)
{
    const char *path = update->request->path;
    if (file_is_special(path))
        return read_table(update, error) && compose(update, error) &&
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
