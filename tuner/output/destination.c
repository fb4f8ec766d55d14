#include "tuner/output/destination.h"

#include "base/ascii.h"
#include "base/file.h"
#include "table/folder.h"
#include "table/identity.h"

#include <stdlib.h>
#include <unistd.h>

enum { PART_LIMIT = 48, NAME_CAPACITY = 4 * PART_LIMIT };

bool destination_is_folder(const char *output)
{
    return file_is_folder(output) || (*output && output[strlen(output) - 1] == '/');
}

static bool check_owner(const char *path, const struct table_cluster *owner,
                        const struct table_cluster *cluster, struct error *error)
{
    if (identity_matches(owner, cluster, error) &&
        (!*owner->name || !*cluster->name || ascii_is_name(owner->name, cluster->name)))
        return true;
    error_format(
        error,
        "%s is the table of %s with %s on %s, and this is %s with %s on %s. Name another file, or give -o "
        "a folder, in which each gets its own",
        path, *owner->name ? owner->name : "a cluster", *owner->mpi ? owner->mpi : "any MPI",
        *owner->cpu ? owner->cpu : "any processor", *cluster->name ? cluster->name : "one", cluster->mpi,
        cluster->cpu);
    ascii_make_printable(error->message);
    return false;
}

bool destination_read(const char *path, const struct table_cluster *cluster, char **text, struct table *table,
                      struct error *error)
{
    size_t length;
    if (!file_has_contents(path))
        return (*text = strdup("")) || error_set(error, "out of memory");
    if (!table_read_text(path, text, &length, error))
        return false;
    if (strlen(*text) < length || !table_is_meant(*text, length))
        return error_set(error, "%s exists and is not a table in UTF-8; remove it, or name another file",
                         path);
    if (table_parse(*text, length, path, table, error))
        return check_owner(path, &table->cluster, cluster, error);
    const struct error cause = *error;
    return error_set(error, "%.900s. Correct that first, or go back with 'tutti restore'", cause.message);
}

/* "Intel(R) Xeon(R) Gold 6148 CPU @ 2.40GHz" gives "intel-xeon-gold-6148". */
static char *append_part(char *end, const char *text)
{
    static const char *const fillers[] = {"r", "tm", "cpu", "processor", "library"};
    static const char kept[] = ASCII_LETTERS ASCII_DIGITS ".";
    const char *const start = end;
    for (size_t length; *(text += strcspn(text, ASCII_LETTERS ASCII_DIGITS "@")) && *text != '@';
         text += length) {
        length = strspn(text, kept);
        bool is_wanted = end - start + length < PART_LIMIT;
        for (size_t index = 0; index < sizeof fillers / sizeof *fillers; index++)
            is_wanted &= ascii_after(text, fillers[index]) != text + length;
        if (is_wanted && end > start)
            *end++ = '-';
        for (size_t index = 0; is_wanted && index < length; index++)
            *end++ = ascii_lower(text[index]);
    }
    *end = '\0';
    return end;
}

static char *name_new_table(const char *folder, const struct table_cluster *cluster)
{
    char stem[NAME_CAPACITY], series[TABLE_NAME_CAPACITY], *path = NULL;
    char *end = append_part(stem, cluster->name);
    end = append_part(stpcpy(end, end > stem ? "_" : ""), identity_mpi_series(cluster->mpi, series));
    end = append_part(stpcpy(end, "_"), cluster->cpu);
    for (int number = 2; !path || access(path, F_OK) == 0; sprintf(end, "_%d", number++)) {
        free(path);
        if (asprintf(&path, "%s%s%s.yaml", folder, folder[strlen(folder) - 1] == '/' ? "" : "/", stem) < 0)
            return NULL;
    }
    return path;
}

/* A table that leaves out its name, processor or MPI serves others too, so it is not this cluster's to
 * change. */
static const struct folder_table *find_own(const struct folder *folder, const struct table_cluster *cluster)
{
    const struct folder_table *table = folder_choose(folder, cluster, &(struct error){0});
    const struct table_cluster *owner = table ? &table->cluster : NULL;
    return table && (!table->is_known || (*owner->name && *owner->cpu && *owner->mpi)) ? table : NULL;
}

/* The new table will come before the one that jobs here take so far. Returns false when out of memory. */
static bool find_predecessor(const struct folder *folder, const struct table_cluster *cluster,
                             struct destination *destination)
{
    struct table_cluster job = *cluster;
    job.name[0] = '\0';
    const struct folder_table *taken = folder_choose(folder, &job, &(struct error){0});
    if (!taken)
        return true;
    const char *name = taken->cluster.name, *whole = getenv("SLURM_CLUSTER_NAME");
    const bool is_parent =
        !*name || ascii_is_name(name, cluster->name) || (whole && ascii_is_name(name, whole));
    char **path = is_parent ? &destination->parent_path : &destination->rival_path;
    *path = strdup(taken->path);
    return *path;
}

static bool find_in_folder(const char *output, const struct table_cluster *cluster, bool is_name_given,
                           struct destination *destination, struct error *error)
{
    struct folder folder = {0};
    if (file_is_folder(output) && !folder_read(output, &folder, error))
        return false;
    struct table_cluster partition = *cluster;
    const char *name = is_name_given ? NULL : getenv("SLURM_JOB_PARTITION");
    if (name && *name)
        snprintf(partition.name, sizeof partition.name, "%s", name);
    const struct folder_table *own = find_own(&folder, &partition);
    own = own ? own : find_own(&folder, cluster);
    if (!own && !is_name_given && !name) { /* without a scheduler, jobs choose by processor and MPI alone */
        partition.name[0] = '\0';
        own = find_own(&folder, &partition);
    }
    destination->path = own ? strdup(own->path) : name_new_table(output, cluster);
    const bool ok = destination->path && (own || find_predecessor(&folder, cluster, destination));
    folder_free(&folder);
    return ok || error_set(error, "out of memory");
}

bool destination_find(const char *output, struct table_cluster *cluster, bool is_name_given,
                      struct destination *destination, struct error *error)
{
    *destination = (struct destination){0};
    const bool is_folder = destination_is_folder(output);
    if (is_folder ? !find_in_folder(output, cluster, is_name_given, destination, error)
                  : !(destination->path = strdup(output)) && !error_set(error, "out of memory"))
        return false;
    struct table_cluster wanted = *cluster;
    if (!is_name_given)
        wanted.name[0] = '\0';
    char *text = NULL;
    const bool ok = ((is_folder && !file_is_folder(output)) || file_can_replace(destination->path, error)) &&
                    destination_read(destination->path, &wanted, &text, &destination->table, error);
    destination->exists = text && *text;
    free(text);
    if (ok && !is_name_given && *destination->table.cluster.name)
        memcpy(cluster->name, destination->table.cluster.name, sizeof cluster->name);
    return ok &&
           (!destination->parent_path || table_load(destination->parent_path, &destination->table, error));
}

void destination_free(struct destination *destination)
{
    free(destination->path);
    free(destination->parent_path);
    free(destination->rival_path);
    table_free(&destination->table);
    *destination = (struct destination){0};
}
