#include "table/profile.h"

#include "base/array.h"
#include "base/file.h"
#include "base/scan.h"
#include "base/units.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    FIELD_COUNT = 6,
    LINE_CAPACITY = 128,
    FILE_LIMIT_BYTES = 256 << 20,
    NANOSECONDS_PER_SECOND = 1000000000
};

static const char heading[] = "# collective nodes ppn bytes calls seconds\n";

/* `text` starts with the heading, which only an empty file gets. Appending alone is not atomic on NFS. */
static bool append_locked(int file, const char *text, size_t length)
{
    struct flock lock = {.l_type = F_WRLCK};
    while (fcntl(file, F_OFD_SETLKW, &lock) != 0 && errno == EINTR)
        continue;
    const size_t skipped = lseek(file, 0, SEEK_END) > 0 ? strlen(heading) : 0;
    errno = ENOSPC; /* the cause of a short write */
    return write(file, text + skipped, length - skipped) == (ssize_t)(length - skipped);
}

char *profile_format(const struct profile_entry *entries, size_t count)
{
    char *text = calloc(count + 1, LINE_CAPACITY);
    if (!text)
        return NULL;
    char *end = stpcpy(text, heading);
    for (const struct profile_entry *entry = entries; entry < entries + count; entry++)
        end += snprintf(end, LINE_CAPACITY, "%s %d %d %zu %" PRIu64 " %" PRIu64 ".%09" PRIu64 "\n",
                        collective_name(entry->collective), entry->shape.nodes, entry->shape.ppn,
                        entry->bytes, entry->calls, entry->nanoseconds / NANOSECONDS_PER_SECOND,
                        entry->nanoseconds % NANOSECONDS_PER_SECOND);
    return text;
}

/* A profile that was typed may lack the heading, but not a collective's name at its start. */
static bool check_is_profile(const char *path, struct error *error)
{
    char word[32] = "";
    FILE *stream = file_has_contents(path) ? fopen(path, "re") : NULL;
    const bool starts_well =
        stream && fscanf(stream, "%31s", word) == 1 && collective_parse(word, &(enum collective){0});
    if (stream)
        fclose(stream);
    return starts_well || file_check_kind(path, "# collective nodes ppn", "a profile", error);
}

bool profile_can_append(const char *path, struct error *error)
{
    if (!file_has_contents(path))
        return (!file_is_folder(path) && access(path, W_OK) == 0) || file_can_replace(path, error);
    return check_is_profile(path, error) &&
           (access(path, W_OK) == 0 || error_set(error, "%s: cannot write: %s", path, strerror(errno)));
}

bool profile_append(const char *path, const struct profile_entry *entries, size_t count, struct error *error)
{
    if (!check_is_profile(path, error))
        return false;
    char *text = profile_format(entries, count);
    if (!text)
        return error_set(error, "%s: out of memory", path);
    const int file = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
    bool ok = file >= 0 && append_locked(file, text, strlen(text));
    if (file >= 0 && close(file) != 0)
        ok = false;
    if (!ok)
        error_format(error, "cannot write the profile %s: %s", path, strerror(errno));
    free(text);
    return ok;
}

static bool parse_fields(char *const fields[FIELD_COUNT], struct profile_entry *entry, struct error *error)
{
    long nodes, ppn, calls;
    double seconds;
    if (!collective_parse(fields[0], &entry->collective))
        return error_set(error, "no collective '%.40s'; give a file that TUTTI_PROFILE recorded", fields[0]);
    if (!units_parse_count(fields[1], 1, INT_MAX, &nodes, error) ||
        !units_parse_count(fields[2], 1, INT_MAX, &ppn, error) ||
        !units_parse_bytes(fields[3], &entry->bytes, error) ||
        !units_parse_count(fields[4], 0, LONG_MAX, &calls, error) ||
        !units_parse_seconds(fields[5], &seconds, error))
        return false;
    if (seconds > NANOSECONDS_PER_SECOND)
        return error_set(error, "'%.40s' is too many seconds", fields[5]);
    entry->shape = (struct shape){(int)nodes, (int)ppn};
    entry->calls = (uint64_t)calls;
    entry->nanoseconds = (uint64_t)(seconds * NANOSECONDS_PER_SECOND + 0.5);
    return true;
}

static bool parse_line(char *line, struct profile *profile, struct error *error)
{
    char *fields[FIELD_COUNT], *rest = NULL;
    size_t count = 0;
    line[strcspn(line, "#")] = '\0';
    for (char *field = strtok_r(line, " \t", &rest); field; field = strtok_r(NULL, " \t", &rest))
        if (count++ < FIELD_COUNT)
            fields[count - 1] = field;
    if (count == 0)
        return true;
    if (count != FIELD_COUNT)
        return error_set(error, "expected the 6 fields 'collective nodes ppn bytes calls seconds', not %zu",
                         count);
    struct profile_entry *entries = array_grow(profile->entries, profile->count, sizeof *entries);
    if (!entries)
        return error_set(error, "out of memory");
    profile->entries = entries;
    return parse_fields(fields, &profile->entries[profile->count++], error);
}

static bool parse_lines(char *text, const char *name, struct profile *profile, struct error *error)
{
    struct scan_lines lines = {.rest = scan_of(text)};
    for (struct scan line; scan_line(&lines, &line);) {
        text[line.end - text] = '\0';
        if (!parse_line(text + (line.at - text), profile, error))
            return error_prefix(error, "%s:%d", name, lines.number);
    }
    return true;
}

static int compare_entries(const void *left, const void *right)
{
    const struct profile_entry *a = left, *b = right;
    if (a->collective != b->collective)
        return (int)a->collective - (int)b->collective;
    if (a->shape.nodes != b->shape.nodes)
        return a->shape.nodes - b->shape.nodes;
    if (a->shape.ppn != b->shape.ppn)
        return a->shape.ppn - b->shape.ppn;
    return (a->bytes > b->bytes) - (a->bytes < b->bytes);
}

static void add_up(struct profile *profile)
{
    qsort(profile->entries, profile->count, sizeof *profile->entries, compare_entries);
    struct profile_entry *kept = profile->entries;
    for (const struct profile_entry *entry = kept + 1; entry < profile->entries + profile->count; entry++) {
        if (compare_entries(kept, entry) == 0) {
            kept->calls += entry->calls;
            kept->nanoseconds += entry->nanoseconds;
        } else {
            *++kept = *entry;
        }
    }
    profile->count = (size_t)(kept - profile->entries) + 1;
}

bool profile_parse(char *text, const char *name, struct profile *profile, struct error *error)
{
    struct profile parsed = {0};
    if (!parse_lines(text, name, &parsed, error)) {
        free(parsed.entries);
        return false;
    }
    if (!parsed.count)
        return error_set(error, "%s: no calls recorded; run a job with TUTTI_PROFILE first", name);
    add_up(&parsed);
    *profile = parsed;
    return true;
}

bool profile_load(const char *path, struct profile *profile, struct error *error)
{
    char *text;
    size_t length;
    if (!file_read(path, FILE_LIMIT_BYTES, &text, &length, error))
        return false;
    const bool ok = strlen(text) == length
                        ? profile_parse(text, path, profile, error)
                        : error_set(error, "%s: not plain text; save the profile as UTF-8", path);
    free(text);
    return ok;
}
