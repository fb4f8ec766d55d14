#include "tuner/output/status.h"

#include "base/array.h"
#include "base/ascii.h"
#include "table/identity.h"
#include "tuner/candidates/validity.h"

#include <inttypes.h>

const char *status_state_name(enum status_state state)
{
    static const char *const names[STATUS_STATE_COUNT] = {"calibrated", "stale", "missing", "broken",
                                                          "unused"};
    return names[state];
}

struct listing {
    const struct status_evidence *evidence;
    struct status_row *rows;
    size_t count;
};

static struct status_row *add_row(struct listing *listing, const struct table_cluster *cluster)
{
    struct status_row *rows = array_grow(listing->rows, listing->count, sizeof *rows);
    if (!rows)
        return NULL;
    listing->rows = rows;
    rows[listing->count] = (struct status_row){.cluster = *cluster};
    return &rows[listing->count++];
}

/* Everything that names a node type or an MPI, in one sequence: the tables, the database, then this machine.
 * NULL past its end. */
static const struct table_cluster *known_at(const struct status_evidence *evidence, size_t index)
{
    if (index < evidence->folder->count)
        return &evidence->folder->tables[index].cluster;
    if ((index -= evidence->folder->count) < evidence->record_count)
        return &evidence->records[index].cluster;
    return (index -= evidence->record_count) < evidence->installed_count ? &evidence->installed[index] : NULL;
}

static bool is_same_series(const char *mpi, const char *other)
{
    char ours[TABLE_NAME_CAPACITY], theirs[TABLE_NAME_CAPACITY];
    return ascii_is_name(identity_mpi_series(mpi, ours), identity_mpi_series(other, theirs));
}

static const char *newest_patch(const struct status_evidence *evidence, const char *mpi)
{
    const struct table_cluster *known;
    for (size_t index = 0; (known = known_at(evidence, index)); index++)
        if (is_same_series(known->mpi, mpi) && strverscmp(known->mpi, mpi) > 0)
            mpi = known->mpi;
    return mpi;
}

static const struct cluster_record *latest_record(const struct status_evidence *evidence,
                                                  const struct table_cluster *cluster)
{
    for (size_t index = 0; evidence->records && index < evidence->record_count; index++) {
        const struct cluster_record *record = &evidence->records[index];
        if (ascii_is_name(record->cluster.name, cluster->name) &&
            identity_matches(cluster, &record->cluster, &(struct error){0}))
            return record;
    }
    return NULL;
}

static void note_shape(struct status_row *row, const struct table_entry *entry)
{
    char shape[32];
    const size_t used = strlen(row->shapes);
    snprintf(shape, sizeof shape, " %dx%d%s ", entry->least.nodes, entry->least.ppn,
             shape_equals(entry->least, entry->most) ? "" : "+");
    if (strstr(row->shapes, shape) || strstr(row->shapes, "..."))
        return;
    snprintf(row->shapes + used, sizeof row->shapes - used, "%s",
             used + strlen(shape) + strlen("... ") < sizeof row->shapes ? shape + (used > 0) : "... ");
}

static void describe_rules(struct status_row *row, const struct table *table)
{
    for (enum collective collective = 0; collective < COLLECTIVE_COUNT; collective++) {
        const struct table_entries *entries = &table->entries[SECTION_HOST][collective];
        row->collectives += entries->count > 0;
        for (size_t index = 0; index < entries->count; index++)
            note_shape(row, &entries->items[index]);
    }
    const size_t length = strlen(row->shapes);
    if (length) { /* drops the blanks at both ends */
        memmove(row->shapes, row->shapes + 1, length - 2);
        row->shapes[length - 2] = '\0';
    }
}

static enum status_state judge(const struct status_evidence *evidence, const struct folder_table *table,
                               struct error *note)
{
    struct table_cluster wanted = table->cluster;
    const struct folder_table *taken = folder_choose(evidence->folder, &wanted, &(struct error){0});
    if (*wanted.name && *wanted.cpu && *wanted.mpi && taken && taken != table) {
        error_format(note, "%s comes before it", taken->path);
        return STATUS_UNUSED;
    }
    snprintf(wanted.mpi, sizeof wanted.mpi, "%s", newest_patch(evidence, table->cluster.mpi));
    if (!identity_is_current(&table->cluster, &wanted, note)) {
        error_format(note, "%s has come since; jobs keep this table until you tune again", wanted.mpi);
        return STATUS_STALE;
    }
    const struct cluster_record *record = latest_record(evidence, &table->cluster);
    note->message[0] = '\0';
    if (record && record->unfinished_run)
        error_format(note, "run %" PRId64 " is unfinished; 'tutti tune --resume' continues it",
                     record->unfinished_run);
    return STATUS_CALIBRATED;
}

static bool add_table(struct listing *listing, const struct folder_table *found)
{
    struct status_row *row = add_row(listing, &found->cluster);
    struct table table = {0};
    if (!row)
        return false;
    row->path = found->path;
    const bool is_valid =
        table_load(found->path, &table, &row->note) && validity_check_table(&table, found->path, &row->note);
    row->state = is_valid ? judge(listing->evidence, found, &row->note) : STATUS_BROKEN;
    describe_rules(row, &table);
    table_free(&table);
    return true;
}

static bool has_row(const struct listing *listing, const struct table_cluster *cluster)
{
    for (const struct status_row *row = listing->rows; row < listing->rows + listing->count; row++)
        if ((*row->cluster.name ? ascii_is_name(row->cluster.name, cluster->name)
                                : row->state != STATUS_BROKEN) &&
            identity_matches(&row->cluster, cluster, &(struct error){0}))
            return true;
    return false;
}

static void note_stand_in(const struct status_evidence *evidence, struct status_row *row)
{
    struct table_cluster job = row->cluster;
    job.name[0] = '\0';
    const struct folder_table *taken = folder_choose(evidence->folder, &job, &(struct error){0});
    if (taken && !*taken->fault.message)
        error_format(&row->note, "its jobs take another cluster name's table, such as %s", taken->path);
}

static bool add_if_missing(struct listing *listing, const struct table_cluster *node_type, const char *mpi)
{
    struct table_cluster cluster = *node_type;
    snprintf(cluster.mpi, sizeof cluster.mpi, "%s", newest_patch(listing->evidence, mpi));
    cluster.tuned[0] = '\0';
    if (has_row(listing, &cluster))
        return true;
    struct status_row *row = add_row(listing, &cluster);
    const struct cluster_record *record = latest_record(listing->evidence, &cluster);
    if (!row)
        return false;
    row->state = STATUS_MISSING;
    if (record && record->unfinished_run)
        error_format(&row->note, "run %" PRId64 " is unfinished; 'tutti tune --resume' continues it",
                     record->unfinished_run);
    else if (record && record->has_winners)
        error_format(&row->note, "the database has results; 'tutti export --format yaml' writes their table");
    else
        note_stand_in(listing->evidence, row);
    return true;
}

/* A probe files its nodes under Slurm's cluster name, and their tables may be named after partitions. */
static bool is_tuned_under_another_name(const struct status_evidence *evidence, size_t index)
{
    const size_t table_count = evidence->folder->count;
    if (index < table_count || index - table_count >= evidence->record_count)
        return false;
    const struct cluster_record *record = &evidence->records[index - table_count];
    for (size_t table = 0; !record->has_winners && !record->unfinished_run && table < table_count; table++)
        if (*known_at(evidence, table)->name &&
            ascii_is_name(known_at(evidence, table)->cpu, record->cluster.cpu))
            return true;
    return false;
}

/* This machine may be a login node, so it counts as a node type only where no other is known. */
static bool add_missing(struct listing *listing)
{
    const struct status_evidence *evidence = listing->evidence;
    const size_t recorded = evidence->folder->count + evidence->record_count;
    const struct table_cluster *node_type, *mpi;
    for (size_t type = 0; (node_type = known_at(evidence, type)) && (type < recorded || !recorded); type++)
        for (size_t index = 0; *node_type->name && *node_type->cpu && (mpi = known_at(evidence, index));
             index++)
            if (strpbrk(mpi->mpi, ASCII_DIGITS) && !is_tuned_under_another_name(evidence, type) &&
                !add_if_missing(listing, node_type, mpi->mpi))
                return false;
    return true;
}

bool status_list(const struct status_evidence *evidence, struct status_row **rows, size_t *count,
                 struct error *error)
{
    struct listing listing = {.evidence = evidence};
    bool ok = true;
    for (size_t index = 0; ok && index < evidence->folder->count; index++)
        ok = add_table(&listing, &evidence->folder->tables[index]);
    ok = ok && add_missing(&listing);
    *rows = listing.rows;
    *count = listing.count;
    return ok || error_set(error, "out of memory");
}
