#include "table/identity.h"

#include "base/ascii.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

static void append_word(char name[TABLE_NAME_CAPACITY], const char *word, size_t length)
{
    const size_t used = strlen(name);
    snprintf(name + used, TABLE_NAME_CAPACITY - used, "%s%.*s", used ? " " : "", (int)length, word);
}

static void append_words(char name[TABLE_NAME_CAPACITY], const char *text)
{
    while (*(text = ascii_skip_blanks(text))) {
        const size_t length = strcspn(text, ASCII_BLANKS);
        append_word(name, text, length);
        text += length;
    }
}

/* Reads only the first processor's record: the kernel makes each on demand, and a node may have hundreds.
 * x86 has a "model name", POWER a "cpu", and Arm only the numbers of its maker and part. */
static void describe_cpu(char cpu[TABLE_NAME_CAPACITY])
{
    FILE *stream = fopen("/proc/cpuinfo", "re");
    if (!stream)
        return;
    char line[256];
    while (fgets(line, sizeof line, stream)) {
        char *value = line;
        const char *key = strsep(&value, ":");
        if (!value)
            continue;
        if (ascii_is_name(key, "CPU implementer"))
            append_words(cpu, "Arm");
        else if (!ascii_is_name(key, "model name") && !ascii_is_name(key, "cpu") &&
                 !ascii_is_name(key, "CPU part"))
            continue;
        append_words(cpu, value);
        if (!ascii_is_name(key, "CPU implementer"))
            break;
    }
    fclose(stream);
}

/* The words up to the first number: "MPICH Version:\t4.0.2\n...", "Open MPI v4.1.4, package: ...". */
static void describe_mpi(const char *text, char name[TABLE_NAME_CAPACITY])
{
    while (*(text += strspn(text, " \t:,")) && !strchr("\r\n", *text)) {
        text += text[0] == 'v' && ascii_is_digit(text[1]);
        const size_t length = strcspn(text, ASCII_BLANKS ":,");
        if (ascii_after(text, "version") != text + length)
            append_word(name, text, length);
        if (ascii_is_digit(*text))
            return;
        text += length;
    }
}

void identity_describe(const char *library_version, struct table_cluster *here)
{
    *here = (struct table_cluster){0};
    describe_cpu(here->cpu);
    describe_mpi(library_version, here->mpi);
}

/* A table may give just the first words: "AMD EPYC 7763" for "AMD EPYC 7763 64-Core Processor". */
static bool field_matches(const char *tuned, const char *here)
{
    char wanted[TABLE_NAME_CAPACITY] = "", found[TABLE_NAME_CAPACITY] = "";
    append_words(wanted, tuned);
    append_words(found, here);
    const char *rest = ascii_after(found, wanted);
    return !*wanted || !*found || (rest && (!*rest || *rest == ' '));
}

bool identity_matches(const struct table_cluster *tuned, const struct table_cluster *here,
                      struct error *error)
{
    if (!field_matches(tuned->mpi, here->mpi))
        error_format(error, "tuned for %s, but this is %s; tune again with this MPI", tuned->mpi, here->mpi);
    else if (!field_matches(tuned->cpu, here->cpu))
        error_format(error, "tuned on %s, but this is %s; tune again on this machine", tuned->cpu, here->cpu);
    else
        return true;
    ascii_make_printable(error->message);
    return false;
}

struct search {
    const struct table_cluster *here;
    char *best_path;
    struct table_cluster best;
    struct error broken; /* the first table that did not load, which may be the one that was meant */
};

static bool is_named_by(const char *variable, const struct table_cluster *tuned)
{
    const char *name = getenv(variable);
    return name && *name && ascii_is_name(tuned->name, name);
}

/* Partitions and clusters that share a folder may share their processor too; then only the scheduler tells
 * them apart. */
static int closeness(const struct table_cluster *tuned)
{
    return 8 * is_named_by("SLURM_JOB_PARTITION", tuned) + 4 * is_named_by("SLURM_CLUSTER_NAME", tuned) +
           (*tuned->cpu != '\0') + (*tuned->mpi != '\0');
}

static bool is_better(const struct table_cluster *tuned, const struct table_cluster *rival)
{
    const int lead = closeness(tuned) - closeness(rival);
    return lead ? lead > 0 : strcmp(tuned->tuned, rival->tuned) > 0;
}

static void consider(struct search *search, const char *folder, const char *name)
{
    char *path;
    if (asprintf(&path, "%s/%s", folder, name) < 0)
        return;
    struct stat status;
    struct table table = {0};
    struct error error;
    if (stat(path, &status) == 0 && S_ISREG(status.st_mode)) {
        if (!table_load(path, &table, &error)) {
            if (!*search->broken.message)
                search->broken = error;
        } else if (identity_matches(&table.cluster, search->here, &error) &&
                   (!search->best_path || is_better(&table.cluster, &search->best))) {
            free(search->best_path);
            search->best_path = path;
            search->best = table.cluster;
            path = NULL;
        }
    }
    table_free(&table);
    free(path);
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

static char *search_folder(const char *folder, const struct table_cluster *here, struct error *error)
{
    struct dirent **files;
    const int count = scandir(folder, &files, is_table_name, compare_names);
    if (count < 0) {
        error_format(error, "%s: cannot read: %s", folder, strerror(errno));
        return NULL;
    }
    struct search search = {.here = here};
    for (int index = 0; index < count; index++) {
        consider(&search, folder, files[index]->d_name);
        free(files[index]);
    }
    free(files);
    if (!search.best_path)
        error_format(error, "%s: no .yaml table here is for %s on %s; %s", folder, here->mpi, here->cpu,
                     *search.broken.message ? search.broken.message : "make one with 'tutti tune'");
    return search.best_path;
}

char *identity_find_table(const char *path, const struct table_cluster *here, struct error *error)
{
    struct stat status;
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
        return search_folder(path, here, error);
    char *copy = strdup(path);
    if (!copy)
        error_format(error, "%s: out of memory", path);
    return copy;
}
