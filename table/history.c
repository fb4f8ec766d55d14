#include "table/history.h"

#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LINE_CAPACITY = CHOICE_TEXT_CAPACITY + 160 };

static const char *path_in(const struct history *history, const char *name, char path[PATH_MAX])
{
    snprintf(path, PATH_MAX, "%s/%s", history->folder, name);
    return path;
}

const char *history_path(const struct history *history, int version, const char *ending, char path[PATH_MAX])
{
    snprintf(path, PATH_MAX, "%s/%d.%s", history->folder, version, ending);
    return path;
}

char *history_own_fabric(const char *table_path)
{
    const char *name = basename(table_path), *dot = strrchr(name, '.');
    const size_t stem = dot && strcmp(dot, ".fabric") != 0 ? (size_t)(dot - name) : strlen(name);
    char *joined;
    return asprintf(&joined, "%.*s.fabric", (int)stem, name) < 0 ? NULL : joined;
}

/* Old versions may have been deleted. */
static int last_version(const char *folder)
{
    long last = 0;
    DIR *listing = opendir(folder);
    for (const struct dirent *file; listing && (file = readdir(listing));) {
        const long version = strtol(file->d_name, NULL, 10);
        last = version > last && version < INT_MAX ? version : last;
    }
    if (listing)
        closedir(listing);
    return (int)last;
}

/* Whoever may replace the table may add to its history, whatever the umask of the one who started it. */
static bool make_folder_like_parent(const char *folder, struct error *error)
{
    struct stat status;
    char *parent = file_beside(folder, ".");
    const bool made =
        parent && stat(parent, &status) == 0 &&
        (mkdir(folder, 0777) == 0 ? chmod(folder, status.st_mode & ALLPERMS), true : errno == EEXIST);
    if (!made)
        error_format(error, "%s: cannot make the folder: %s", folder, strerror(errno));
    free(parent);
    return made;
}

/* Tables may be on a file system without locks, so the lock is taken only where there are some. */
static bool create_and_lock(struct history *history, struct error *error)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s", (int)(strrchr(history->folder, '/') - history->folder),
             history->folder);
    if (!make_folder_like_parent(path, error) || !make_folder_like_parent(history->folder, error))
        return false;
    history->lock = open(path_in(history, "lock", path), O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    struct flock lock = {.l_type = F_WRLCK};
    while (fcntl(history->lock, F_OFD_SETLKW, &lock) != 0 && errno == EINTR)
        continue;
    return file_can_replace(path_in(history, "written", path), error);
}

bool history_open(const char *table_path, bool to_change, struct history *history, struct error *error)
{
    *history = (struct history){table_path, .lock = -1};
    char *real = realpath(table_path, NULL), name[NAME_MAX + sizeof ".tutti-history/"];
    snprintf(name, sizeof name, ".tutti-history/%s", basename(real ? real : table_path));
    history->folder = file_beside(real ? real : table_path, name);
    free(real);
    if (!history->folder)
        return error_set(error, "out of memory");
    if (to_change && !create_and_lock(history, error)) {
        history_close(history);
        return false;
    }
    history->count = last_version(history->folder);
    return true;
}

void history_close(struct history *history)
{
    if (history->lock >= 0)
        close(history->lock);
    free(history->folder);
}

struct contents {
    char *text; /* NULL if there is no such file */
    size_t length;
};

static struct contents contents_of(const char *path)
{
    struct contents contents = {0};
    if (path)
        file_read(path, INT_MAX, &contents.text, &contents.length, &(struct error){0});
    return contents;
}

static bool have_same_contents(const char *path, const char *other_path)
{
    const struct contents a = contents_of(path), b = contents_of(other_path);
    const bool same = a.length == b.length && (!a.length || memcmp(a.text, b.text, a.length) == 0);
    free(a.text);
    free(b.text);
    return same;
}

static bool copy_file(const char *from, const char *to, struct error *error)
{
    struct contents contents = {0};
    const bool copied = file_read(from, INT_MAX, &contents.text, &contents.length, error) &&
                        file_replace_text(to, contents.text, contents.length, error);
    free(contents.text);
    return copied;
}

/* The path of the table's own fabric, if the version in `file` names that, or else NULL. */
static char *fabric_path(const struct history *history, const char *file)
{
    struct table table = {0};
    table_load(file, &table, &(struct error){0});
    char *own = history_own_fabric(history->table_path);
    char *path = own && table.topology && strcmp(own, table.topology) == 0
                     ? file_beside(history->table_path, own)
                     : NULL;
    free(own);
    table_free(&table);
    return path;
}

bool history_is_current(const struct history *history, int version)
{
    char path[PATH_MAX], *fabric = fabric_path(history, history->table_path);
    const bool same = have_same_contents(history->table_path, history_path(history, version, "yaml", path)) &&
                      have_same_contents(fabric, history_path(history, version, "fabric", path));
    free(fabric);
    return same;
}

/* Without notes at `from`, there are none at `to` either. */
static bool copy_notes(const char *from, const char *to, struct error *error)
{
    if (file_has_contents(from))
        return copy_file(from, to, error);
    return unlink(to) == 0 || errno == ENOENT ||
           error_set(error, "%s: cannot remove: %s", to, strerror(errno));
}

bool history_keep_fabric(const struct history *history, const char *path, char kept[PATH_MAX],
                         struct error *error)
{
    return copy_file(path, history_path(history, history->count, "replaced.fabric", kept), error);
}

bool history_record(struct history *history, struct error *error)
{
    if (!file_has_contents(history->table_path) || history_is_current(history, history->count))
        return true;
    char path[PATH_MAX], notes[PATH_MAX], *fabric = fabric_path(history, history->table_path);
    const int version = ++history->count;
    const bool recorded = (!fabric || !file_has_contents(fabric) ||
                           copy_file(fabric, history_path(history, version, "fabric", path), error)) &&
                          copy_notes(path_in(history, "written", notes),
                                     history_path(history, version, "written", path), error) &&
                          copy_file(history->table_path, history_path(history, version, "yaml", path), error);
    struct stat status;
    if (recorded && stat(history->table_path, &status) == 0)
        utimensat(AT_FDCWD, path, (struct timespec[]){status.st_atim, status.st_mtim}, 0);
    free(fabric);
    return recorded;
}

bool history_restore(struct history *history, int version, struct error *error)
{
    char table[PATH_MAX], saved_fabric[PATH_MAX], saved_notes[PATH_MAX], notes[PATH_MAX];
    char *fabric = fabric_path(history, history_path(history, version, "yaml", table));
    const bool has_fabric =
        fabric && file_has_contents(history_path(history, version, "fabric", saved_fabric));
    const bool restored = history_record(history, error) &&
                          (!has_fabric || have_same_contents(saved_fabric, fabric) ||
                           (file_check_kind(fabric, "tutti_fabric ", "a fabric file", error) &&
                            copy_file(saved_fabric, fabric, error))) &&
                          copy_file(table, history->table_path, error) &&
                          copy_notes(history_path(history, version, "written", saved_notes),
                                     path_in(history, "written", notes), error) &&
                          history_record(history, error);
    free(fabric);
    return restored;
}

typedef void rule_visitor(struct table_rule *rule, const char *line, const char *written, FILE *stream);

/* `line` stands for the rule in the file `written`, between two line ends. */
static void visit_rules(const struct table *table, rule_visitor *visit, const char *written, FILE *stream)
{
    for (enum section kind = 0; kind < SECTION_COUNT; kind++)
        for (enum collective collective = 0; collective < COLLECTIVE_COUNT; collective++)
            for (size_t index = 0; index < table->entries[kind][collective].count; index++) {
                const struct table_entry *entry = &table->entries[kind][collective].items[index];
                for (struct table_rule *rule = entry->rules; rule < entry->rules + entry->rule_count;
                     rule++) {
                    char line[LINE_CAPACITY], choice[CHOICE_TEXT_CAPACITY];
                    snprintf(line, sizeof line, "\n%s %s %d %d %d %d %s %zu %zu\n", table_sections[kind].name,
                             collective_name(collective), entry->least.nodes, entry->most.nodes,
                             entry->least.ppn, entry->most.ppn, choice_format(&rule->choice, choice),
                             table_rule_first_bytes(entry, rule), table_rule_last_bytes(entry, rule));
                    visit(rule, line, written, stream);
                }
            }
}

/* A rule that an edit beside it has only shortened is still Tutti's. That does not hold for native, which
 * once filled all the sizes that were not measured. */
static bool was_written(const struct table_rule *rule, const char *line, const char *written)
{
    if (choice_is_native(&rule->choice))
        return strstr(written, line);
    const char *sizes = memrchr(line, ' ', (size_t)(strrchr(line, ' ') - line));
    const size_t length = (size_t)(sizes + 1 - line);
    char *rest;
    const size_t first = strtoull(sizes, &rest, 10), last = strtoull(rest, NULL, 10);
    for (; (written = memmem(written, strlen(written), line, length)); written += length)
        if (strtoull(written + length, &rest, 10) <= first && last <= strtoull(rest, NULL, 10))
            return true;
    return false;
}

static void mark_rule(struct table_rule *rule, const char *line, const char *written, FILE *stream)
{
    (void)stream;
    rule->by_hand =
        written ? !was_written(rule, line, written) : choice_is_native(&rule->choice) == (rule->speedup > 0);
}

bool history_mark_edits(const struct history *history, struct table *table)
{
    char path[PATH_MAX], *written = contents_of(path_in(history, "written", path)).text;
    const bool has_notes = written;
    visit_rules(table, mark_rule, written, NULL);
    free(written);
    return has_notes;
}

static void note_rule(struct table_rule *rule, const char *line, const char *written, FILE *stream)
{
    (void)written;
    if (!rule->by_hand)
        fputs(line + 1, stream);
}

static bool write_notes(FILE *stream, const void *context, struct error *error)
{
    (void)error;
    fputs("# The rules that Tutti has put in this table. Any other is a hand edit.\n", stream);
    for (const struct table *const *table = context; *table; table++)
        visit_rules(*table, note_rule, NULL, stream);
    return true;
}

bool history_note_rules(const struct history *history, const struct table *table, const struct table *also,
                        struct error *error)
{
    char path[PATH_MAX];
    return file_replace(path_in(history, "written", path), write_notes,
                        (const struct table *[]){table, also, NULL}, error);
}
