#include "table/folder.h"

#include "base/ascii.h"
#include "base/file.h"
#include "table/identity.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

/* Returns false for a file that is no table at all. */
static bool describe(struct folder_table *found)
{
    char *text;
    size_t length;
    struct table table;
    if (!table_read_text(found->path, &text, &length, &found->fault))
        return true;
    if (table_parse(text, length, found->path, &table, &found->fault)) {
        found->cluster = table.cluster;
        found->is_known = true;
        found->fault.message[0] = '\0';
        table_free(&table);
    } else {
        found->is_known = table_parse_cluster(text, length, &found->cluster);
    }
    const bool is_table = found->is_known || table_is_meant(text, length);
    free(text);
    return is_table;
}

static bool add_file(struct folder *folder, const char *parent, const char *name)
{
    struct folder_table found = {0};
    struct stat status = {0};
    if (asprintf(&found.path, "%s%s%s", parent, parent[strlen(parent) - 1] == '/' ? "" : "/", name) < 0)
        return false;
    /* A link that leads nowhere is a table that cannot be read. */
    if ((stat(found.path, &status) != 0 || S_ISREG(status.st_mode)) && describe(&found)) {
        found.modified = status.st_mtim;
        folder->tables[folder->count++] = found;
    } else {
        free(found.path);
    }
    return true;
}

static int is_table_name(const struct dirent *file)
{
    const char *ending = strrchr(file->d_name, '.');
    return file->d_name[0] != '.' && ending &&
           (ascii_is_name(ending, ".yaml") || ascii_is_name(ending, ".yml"));
}

/* Unlike alphasort, the same in every locale. */
static int compare_names(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

bool folder_read(const char *path, struct folder *folder, struct error *error)
{
    struct dirent **files = NULL;
    const bool is_folder = file_is_folder(path);
    const int count = is_folder ? scandir(path, &files, is_table_name, compare_names) : 0;
    if (count < 0)
        return error_set(error, "%s: cannot read: %s", path, strerror(errno));
    *folder = (struct folder){.tables = calloc((size_t)count + 1, sizeof *folder->tables)};
    bool ok = folder->tables && (is_folder || (folder->tables[folder->count++].path = strdup(path)));
    if (ok && !is_folder)
        describe(folder->tables);
    for (int index = 0; index < count; index++) {
        ok = ok && add_file(folder, path, files[index]->d_name);
        free(files[index]);
    }
    free(files);
    if (!ok)
        folder_free(folder);
    return ok || error_set(error, "%s: out of memory", path);
}

void folder_free(struct folder *folder)
{
    while (folder->count)
        free(folder->tables[--folder->count].path);
    free(folder->tables);
    folder->tables = NULL;
}

static bool extends_name(const struct folder_table *table, const struct folder_table *original)
{
    const char *longer = basename(table->path), *shorter = basename(original->path);
    const char *longer_end = strrchr(longer, '.'), *shorter_end = strrchr(shorter, '.');
    return longer_end && shorter_end && longer_end - longer > shorter_end - shorter &&
           memmem(longer, (size_t)(longer_end - longer), shorter, (size_t)(shorter_end - shorter));
}

static bool is_named_like_a_backup(const struct folder_table *table)
{
    static const char *const words[] = {"backup", "bak",      "before", "copy",     "old",
                                        "orig",   "original", "prev",   "previous", "saved"};
    const char *name = basename(table->path);
    for (; *(name += strcspn(name, ASCII_LETTERS)); name += strspn(name, ASCII_LETTERS))
        for (size_t index = 0; index < sizeof words / sizeof *words; index++)
            if (ascii_after(name, words[index]) == name + strspn(name, ASCII_LETTERS))
                return true;
    return false;
}

/* A longer name alone proves nothing: "bigmem.yaml" is no backup of "mem.yaml". */
static bool is_backup_of(const struct folder_table *table, const struct folder_table *original)
{
    const char *name = table->cluster.name, *other = original->cluster.name;
    return extends_name(table, original) && is_named_like_a_backup(table) &&
           !is_named_like_a_backup(original) && (!*name || !*other || ascii_is_name(name, other));
}

static bool was_changed_after(const struct folder_table *table, const struct folder_table *other)
{
    return table->modified.tv_sec != other->modified.tv_sec
               ? table->modified.tv_sec > other->modified.tv_sec
               : table->modified.tv_nsec > other->modified.tv_nsec;
}

static bool are_twins(const struct table_cluster *a, const struct table_cluster *b)
{
    return ascii_is_name(a->name, b->name) && ascii_is_name(a->cpu, b->cpu) && ascii_is_name(a->mpi, b->mpi);
}

static bool is_named_by(const char *variable, const struct table_cluster *tuned)
{
    const char *name = getenv(variable);
    return name && *name && ascii_is_name(tuned->name, name);
}

/* Partitions and clusters that share a folder may share their processor too; then only the scheduler tells
 * them apart. */
static int naming(const struct table_cluster *tuned, const struct table_cluster *here)
{
    if (*here->name)
        return *tuned->name ? 3 : 0;
    return 2 * is_named_by("SLURM_JOB_PARTITION", tuned) + is_named_by("SLURM_CLUSTER_NAME", tuned);
}

static int closeness(const struct table_cluster *tuned, const struct table_cluster *here)
{
    return 8 * naming(tuned, here) + 2 * ((*tuned->cpu != '\0') + (*tuned->mpi != '\0')) +
           identity_is_current(tuned, here, &(struct error){0});
}

static int lead_of(const struct folder_table *table, const struct folder_table *rival,
                   const struct table_cluster *here)
{
    const int lead = closeness(&table->cluster, here) - closeness(&rival->cluster, here);
    return lead ? lead : strcmp(table->cluster.tuned, rival->cluster.tuned);
}

/* Of two copies of a table, the one that counts has the plain name, or else was edited last. */
static bool is_better(const struct folder_table *table, const struct folder_table *rival,
                      const struct table_cluster *here)
{
    int lead = lead_of(table, rival, here);
    if (lead || !are_twins(&table->cluster, &rival->cluster))
        return lead > 0;
    if ((lead = extends_name(rival, table) - extends_name(table, rival)))
        return lead > 0;
    return was_changed_after(table, rival);
}

static bool matches(const struct folder_table *table, const struct table_cluster *here)
{
    return table->is_known && identity_matches(&table->cluster, here, &(struct error){0}) &&
           (!*here->name || !*table->cluster.name || ascii_is_name(table->cluster.name, here->name));
}

/* An edit or a restore may leave the original with an earlier date, or with less in its `cluster`. */
static bool yields_to_original(const struct folder *folder, const struct folder_table *table,
                               const struct table_cluster *here)
{
    for (size_t index = 0; index < folder->count; index++)
        if (is_backup_of(table, &folder->tables[index]) && matches(&folder->tables[index], here))
            return true;
    return false;
}

/* A table whose cluster is unknown may be the job's, unless the best one is plainly that. */
static bool may_be_meant(const struct folder_table *unknown, const struct folder_table *best,
                         const struct table_cluster *here)
{
    return !best || extends_name(best, unknown) ||
           !(is_backup_of(unknown, best) || naming(&best->cluster, here) > 1);
}

static void look_for_doubt(const struct folder_table *best, const struct folder_table *other,
                           const struct table_cluster *here, struct error *doubt)
{
    const bool is_unnamed =
        *best->cluster.name && !naming(&best->cluster, here) && getenv("SLURM_JOB_PARTITION");
    if (is_unnamed && *other->cluster.name && !ascii_is_name(other->cluster.name, best->cluster.name) &&
        (matches(other, here) || naming(&other->cluster, here)))
        error_format(
            doubt,
            "no table is for partition %s with this processor and MPI, so %s is taken, which was tuned "
            "for %s; tune this partition, or check the cluster line of %s",
            getenv("SLURM_JOB_PARTITION"), best->path, best->cluster.name, other->path);
    else if (matches(other, here) && are_twins(&other->cluster, &best->cluster) &&
             !lead_of(best, other, here) && !extends_name(other, best))
        error_format(doubt,
                     "%s and %s are for the same jobs, and the first is taken as it changed last; move "
                     "one out of the folder",
                     best->path, other->path);
    else if (are_twins(&other->cluster, &best->cluster) && extends_name(best, other) &&
             was_changed_after(other, best))
        error_format(
            doubt,
            "%s and %s are for the same jobs, and the first is taken as it was tuned later, though the "
            "second changed last; move one out of the folder",
            best->path, other->path);
    ascii_make_printable(doubt->message);
}

const struct folder_table *folder_choose(const struct folder *folder, const struct table_cluster *here,
                                         struct error *doubt)
{
    const struct folder_table *best = NULL, *const end = folder->tables + folder->count;
    doubt->message[0] = '\0';
    for (const struct folder_table *table = folder->tables; table < end; table++)
        if (matches(table, here) && !yields_to_original(folder, table, here) &&
            (!best || is_better(table, best, here)))
            best = table;
    for (const struct folder_table *table = folder->tables; table < end; table++)
        if (!table->is_known && may_be_meant(table, best, here))
            return table;
    for (const struct folder_table *table = folder->tables; best && table < end; table++)
        if (table != best && table->is_known && !is_backup_of(table, best))
            look_for_doubt(best, table, here, doubt);
    return best;
}

static char *copy_path(const char *path, struct error *error)
{
    char *copy = strdup(path);
    if (!copy)
        error_format(error, "%s: out of memory", path);
    return copy;
}

char *folder_find_table(const char *path, const struct table_cluster *here, struct error *error)
{
    struct folder folder;
    error->message[0] = '\0';
    if (!file_is_folder(path))
        return copy_path(path, error);
    if (!folder_read(path, &folder, error))
        return NULL;
    char *found = NULL;
    struct table_cluster job = *here;
    job.name[0] = '\0';
    const struct folder_table *best = folder_choose(&folder, &job, error);
    if (!best)
        error_format(error, "%s: no .yaml table here is for %s on %s; make one with 'tutti tune'", path,
                     here->mpi, here->cpu);
    else if (*best->fault.message)
        *error = best->fault;
    else
        found = copy_path(best->path, error);
    folder_free(&folder);
    return found;
}
