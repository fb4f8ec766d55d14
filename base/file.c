#include "base/file.h"

#include "base/clock.h"
#include "base/units.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FIRST_CAPACITY_BYTES = 32 << 10 };

static bool cannot(const char *action, const char *path, struct error *error)
{
    return error_set(error, "%s: cannot %s: %s", path, action, strerror(errno));
}

static bool too_large(const char *path, size_t limit_bytes, struct error *error)
{
    char limit[UNITS_TEXT_CAPACITY];
    return error_set(error, "%s: larger than the limit of %s; check that this is the right file", path,
                     units_format_bytes(limit_bytes, limit));
}

/* Leaves `text` for the caller to free, also after a failure. */
static bool read_stream(FILE *stream, const char *path, size_t limit_bytes, char **text, size_t *length,
                        struct error *error)
{
    struct stat status;
    if (fstat(fileno(stream), &status) == 0 && S_ISREG(status.st_mode) &&
        (size_t)status.st_size > limit_bytes)
        return too_large(path, limit_bytes, error);
    for (size_t capacity = FIRST_CAPACITY_BYTES;; capacity *= 2) {
        char *larger = realloc(*text, capacity + 1);
        if (!larger)
            return cannot("read", path, error);
        *text = larger;
        *length += fread(larger + *length, 1, capacity - *length, stream);
        larger[*length] = '\0';
        if (ferror(stream))
            return cannot("read", path, error);
        if (*length > limit_bytes)
            return too_large(path, limit_bytes, error);
        if (*length < capacity)
            return true;
    }
}

bool file_read(const char *path, size_t limit_bytes, char **text, size_t *length, struct error *error)
{
    FILE *stream = fopen(path, "re");
    if (!stream)
        return cannot("read", path, error);
    char *contents = NULL;
    size_t used = 0;
    const bool succeeded = read_stream(stream, path, limit_bytes, &contents, &used, error);
    fclose(stream);
    if (!succeeded) {
        free(contents);
        return false;
    }
    *text = contents;
    *length = used;
    return true;
}

struct replacement {
    FILE *stream;
    char *target;
    char *draft; /* NULL when the target is written directly */
};

bool file_is_special(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode);
}

/* With -o typed for --db, an output would take the place of every measurement. */
static bool check_not_database(const char *path, struct error *error)
{
    static const char signature[] = "SQLite format 3";
    char start[sizeof signature];
    FILE *stream = fopen(path, "re");
    if (!stream)
        return true;
    const bool is_database =
        fread(start, sizeof start, 1, stream) == 1 && memcmp(start, signature, sizeof start) == 0;
    fclose(stream);
    return !is_database || error_set(error, "%s is a database; name another file for the output", path);
}

/* As far as this user may: only root can keep the owner. Users may have read the file through its group. */
static void copy_access(int file, const struct stat *old)
{
    if (fchown(file, old->st_uid, old->st_gid) != 0)
        (void)!fchown(file, (uid_t)-1, old->st_gid);
    fchmod(file, old->st_mode & ACCESSPERMS);
}

/* Sets errno on failure. The temporary file is hidden, so that no job loads a half-written table from a
 * folder of tables. */
static bool open_draft(const char *path, struct replacement *replacement)
{
    struct stat old;
    const bool exists = stat(path, &old) == 0;
    if (!*path || (exists && S_ISDIR(old.st_mode))) {
        errno = *path ? EISDIR : ENOENT;
        return false;
    }
    char name[64];
    snprintf(name, sizeof name, ".tutti-%ld-%.0f.part", (long)getpid(), 1e9 * clock_seconds());
    replacement->target = exists ? realpath(path, NULL) : strdup(path);
    replacement->draft = replacement->target ? file_beside(replacement->target, name) : NULL;
    replacement->stream = replacement->draft ? fopen(replacement->draft, "wxe") : NULL;
    if (replacement->stream && exists)
        copy_access(fileno(replacement->stream), &old);
    return replacement->stream;
}

/* Sets errno on failure. */
static bool commit(const struct replacement *replacement)
{
    if (fflush(replacement->stream) != 0 || ferror(replacement->stream))
        return false;
    return !replacement->draft ||
           (fsync(fileno(replacement->stream)) == 0 && rename(replacement->draft, replacement->target) == 0);
}

static void release(struct replacement *replacement)
{
    if (replacement->stream) {
        fclose(replacement->stream);
        if (replacement->draft)
            unlink(replacement->draft);
    }
    free(replacement->draft);
    free(replacement->target);
}

bool file_replace(const char *path, file_writer *writer, const void *context, struct error *error)
{
    struct replacement replacement = {0};
    if (file_is_special(path))
        replacement.stream = fopen(path, "we");
    else if (check_not_database(path, error))
        open_draft(path, &replacement);
    else
        return false;
    const bool succeeded = (replacement.stream || cannot("write", path, error)) &&
                           (writer(replacement.stream, context, error) || error_prefix(error, "%s", path)) &&
                           (commit(&replacement) || cannot("write", path, error));
    release(&replacement);
    return succeeded;
}

bool file_can_replace(const char *path, struct error *error)
{
    struct replacement replacement = {0};
    const bool succeeded =
        file_is_special(path) ||
        (check_not_database(path, error) && (open_draft(path, &replacement) || cannot("write", path, error)));
    release(&replacement);
    return succeeded;
}

struct contents {
    const char *text;
    size_t length;
};

static bool write_contents(FILE *stream, const void *context, struct error *error)
{
    (void)error;
    const struct contents *contents = context;
    fwrite(contents->text, 1, contents->length, stream);
    return true;
}

bool file_replace_text(const char *path, const char *text, size_t length, struct error *error)
{
    return file_replace(path, write_contents, &(struct contents){text, length}, error);
}

bool file_check_kind(const char *path, const char *mark, const char *kind, struct error *error)
{
    if (!file_has_contents(path))
        return true;
    FILE *stream = fopen(path, "re");
    if (!stream)
        return cannot("read", path, error);
    char start[4096];
    const size_t length = fread(start, 1, sizeof start, stream);
    fclose(stream);
    return check_not_database(path, error) &&
           (memmem(start, length, mark, strlen(mark)) ||
            error_set(error, "%s exists and is not %s; remove it, or name another file", path, kind));
}

bool file_has_contents(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0;
}

bool file_is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

char *file_make_folder(const char *folder, struct error *error)
{
    char *path = NULL;
    if (asprintf(&path, "%s/", folder) < 0) {
        error_format(error, "out of memory");
        return NULL;
    }
    bool made = true;
    for (char *slash = path; made && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        made = mkdir(path, 0777) == 0 || errno == EEXIST;
        *slash = '/';
    }
    char *absolute = made ? realpath(*folder ? path : "", NULL) : NULL;
    if (!absolute)
        cannot("make the folder", folder, error);
    free(path);
    return absolute;
}

bool file_print(file_writer *writer, const void *context, struct error *error)
{
    FILE *spool = tmpfile();
    if (!spool)
        return cannot("hold the output", P_tmpdir, error);
    const bool succeeded =
        writer(spool, context, error) &&
        ((!ferror(spool) && fseek(spool, 0, SEEK_SET) == 0) || cannot("hold the output", P_tmpdir, error));
    char block[BUFSIZ];
    while (succeeded && !feof(spool) && !ferror(spool))
        fwrite(block, 1, fread(block, 1, sizeof block, spool), stdout);
    const bool is_whole = succeeded && (!ferror(spool) || cannot("read", P_tmpdir, error));
    fclose(spool);
    return is_whole;
}

char *file_beside(const char *path, const char *name)
{
    const char *slash = strrchr(path, '/');
    const int folder_length = slash && name[0] != '/' ? (int)(slash + 1 - path) : 0;
    char *joined;
    return asprintf(&joined, "%.*s%s", folder_length, path, name) < 0 ? NULL : joined;
}

bool file_same(const char *a, const char *b)
{
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

bool file_size_allowed(size_t bytes)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 && bytes <= limit.rlim_cur;
}
